package source

import (
	"strings"
	"testing"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	var cases []fileCase
	for _, c := range []struct{ name, line, content string }{
		{"plain", "2", "id,text,label\n007,\"café, oak\",NA\n"},
		{"BOM and CRLF", "2", "\ufeffid,text,label\r\n007,\"café, oak\",NA\r\n"},
		{"CR, and none at the end", "2", "id,text,label\r007,\"café, oak\",NA"},
		{"quoted with semicolons", "2", "\"id\";\"text\";\"label\"\n007;café, oak;NA\n"},
		{"tabs", "2", "id\tx\ttext\tlabel\n007\t\tcafé, oak\tNA\n"},
		{"spaces and empty rows", "4", "ID, Text ,Label\n\n,,\n007 , \"café, oak\", NA\n"},
		{"titles", "5", "sep=;\n\"5 inch, for March\n\nid;text;label\n007;café, oak;NA\n"},
		{"header of two lines", "3", "id,\"Owner's\nname\",text,label\n007,Ann,\"café, oak\",NA\n"},
		{"trailing separators", "2", "id,text,label\n007,\"café, oak\",NA,\n"},
		{"units, and the header again", "3", "id,text,label,size\n,,,kg\n007,\"café, oak\",NA,1\n\ufeffid,text,label,size\n"},
		{"padded with zeros", "2", "id;text;label\n007;café, oak\x00\x00;NA\n\x1a"},
		{"gzip", "2", zipped("id;text;label\n007;café, oak;NA\n")},
	} {
		cases = append(cases, fileCase{name: c.name, path: "a.CSV", content: c.content,
			want: []string{c.line + ` {"id":"007","text":"café, oak","labels":["NA"]}`}})
	}
	runCases(t, cases)
}

func TestTextFarDownIsNoMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.csv", "id,text\n"+strings.Repeat("1,\n", 2*startRecords)+"2,oak\n")
	mustOpen(t, Options{}, "a.csv")
}

func TestTables(t *testing.T) {
	long := strings.Repeat("oak\n", 100)
	runCases(t, []fileCase{
		{name: "no text column under a title", path: "a.csv", content: "Notes, March;;\nkey;note;queue\n1;oak, elm;A\n2;fir;B\n",
			refused: `line 2: no header names the column "text": name the text's column with --text-field, or the separator with --delimiter; this row has "key", "note", "queue"`},
		{name: "UTF-16", path: "a.tsv", content: "\xff\xfet\x00e\x00x\x00t\x00\n\x00\xe9\x00", want: []string{`2 {"text":"é"}`}},
		{name: "named encoding", path: "a.csv", content: "text\ncaf\xe9", options: Options{Encoding: "windows-1252"}, want: []string{`2 {"text":"café"}`}},
		{name: "one column", path: "a.csv", content: "text\noak, elm; fir\n\"a, b\"\n", want: []string{`2 {"text":"oak, elm; fir"}`, `3 {"text":"a, b"}`}},
		{name: "empty", path: "a.csv", content: "\n \n"},
		{name: "mapped", path: "a.csv", content: "No,Title,Note,Queue,Area,At,URL\n1,Oak,elm,a | b|,x,03/04/2025,u\n",
			options: Options{IDField: "no", TextField: []string{"title", " NOTE"}, LabelField: []string{"queue"}, TagField: []string{"area"},
				TimeField: "at", MetaField: []string{"url"}, LabelSeparator: "|", TimeFormat: "%d/%m/%Y", Timezone: "Europe/Paris"},
			want: []string{`2 {"id":"1","text":"Oak\n\nelm","labels":["a","b"],"tags":["x"],"time":"2025-04-02T22:00:00Z","meta":{"url":"u"}}`}},
		{name: "MySQL's missing time", path: "a.csv", content: "text,time\noak,0000-00-00 00:00:00\n", want: []string{`2 {"text":"oak"}`}},
		{name: "titles alone", path: "a.csv", content: "title,text\noak,\nelm,\n", want: []string{`2 {"title":"oak","text":""}`, `3 {"title":"elm","text":""}`}},
		{name: "ignored", path: "a.csv", content: "text,time\noak,3 min\n", options: Options{IgnoreField: []string{"Time"}}, want: []string{`2 {"text":"oak"}`}},
		{name: "bare quote", path: "a.csv", content: "title,text\n5\" disk,\"a\n\"\"b\"\"\"\nx,y\n",
			want: []string{`2 {"title":"5\" disk","text":"a\n\"b\""}`, `4 {"title":"x","text":"y"}`}},
		{name: "quotation in TSV", path: "a.tsv", content: "text\tid\n\"No\" he said\t1\n", want: []string{`2 {"id":"1","text":"\"No\" he said"}`}},
		{name: "no quotes", path: "a.tsv", content: "text\tid\n\"No\t1\n", options: Options{NoQuotes: true}, want: []string{`2 {"id":"1","text":"\"No"}`}},
		{name: "bad rows", path: "a.csv", content: "text,time\noak,2025-03-01\na,b,c\nSum\n\"a\" b,\nfir,soon\nelm,\n",
			want:    []string{`2 {"text":"oak","time":"2025-03-01T00:00:00Z"}`, "3 ! 3 cells and the header 2", `4 {"text":"Sum"}`, "5 ! --no-quotes", "6 ! --time-format", `7 {"text":"elm"}`},
			warning: "a.csv:4: the row has fewer cells"},
		{name: "omitted cells", path: "a.csv", content: "id,text,label,time\n1,oak\nTotal\n2,elm,A\n",
			want: []string{`2 {"id":"1","text":"oak"}`, "3 ! only 1 of", `4 {"id":"2","text":"elm","labels":["A"]}`}, warning: "a.csv:2: the row has fewer cells"},
		{name: "repeated columns", path: "a.csv", content: "Labels,Labels,Labels,text,text,text\nleak,,roof,,seen,mended\n",
			want: []string{`2 {"text":"seen\n\nmended","labels":["leak","roof"]}`}},
		{name: "lists", path: "a.tsv", content: "text\tlabels\na\t['x, y', \"it's\", 'a\\'\"\\xe9']\nb\t[]\nc\t['p' 'q']\nd\t[1, 20]\ne\t[urgent]\n",
			want: []string{`2 {"text":"a","labels":["x, y","it's","a'\"é"]}`, `3 {"text":"b"}`, `4 {"text":"c","labels":["p","q"]}`,
				`5 {"text":"d","labels":["1","20"]}`, `6 {"text":"e","labels":["[urgent]"]}`}},
		{name: "no header", path: "a.tsv", content: "\nA\toak, elm\n1\t2\n", options: Options{NoHeader: true, TextField: []string{"2"}, LabelField: []string{"1"}},
			want: []string{`2 {"text":"oak, elm","labels":["A"]}`, `3 {"text":"2","labels":["1"]}`}},
		{name: "no header and no text", path: "a.csv", content: "A,oak\n", options: Options{NoHeader: true}, refused: `correct --text-field; the columns are "1", "2"`},
		{name: "a later date settles the order", path: "a.csv", content: "text,time\noak,2/4/2012\nelm,5/19/2006\n",
			want: []string{`2 {"text":"oak","time":"2012-02-04T00:00:00Z"}`, `3 {"text":"elm","time":"2006-05-19T00:00:00Z"}`}},
		{name: "no date settles it", path: "a.csv", content: "text,time\noak,4/4/2012\nelm,5/9/2006\n", refused: `line 3: the time "5/9/2006" reads two ways`},
		{name: "swallowed rows", path: "a.tsv", content: "id\ttext\n1\t\"oak\n2\telm 5\"\n", want: []string{`2 {"id":"1","text":"oak\n2\telm 5"}`},
			warning: "a.tsv:2: a quoted cell runs over lines"},
		{name: "prose of two lines", path: "a.csv", content: "id,text\n1,\"oak\nelm, fir\"\n", want: []string{`2 {"id":"1","text":"oak\nelm, fir"}`}},
		{name: "long cell", path: "a.csv", content: "text,id\n\"" + long + "\",1\nelm,2\n", want: []string{"2 ! ends on line 102", `103 {"id":"2","text":"elm"}`}},

		{name: "no text", path: "a.csv", content: "Report\nid;note\n1;oak\n",
			refused: `a.csv, line 2: no header names the column "text": name the text's column with --text-field, or the separator with --delimiter; this row has "id", "note"`},
		{name: "empty text column", path: "a.csv", content: "id,text,note\n1,,oak\n2,,elm\n", refused: `line 1: the column "text" is empty in every row`},
		{name: "twice", path: "a.csv", content: "id,text,ID\n", refused: `line 1: columns 1 and 3 are both named "id"`},
		{name: "missing", path: "a.csv", content: "text,queue\n", options: Options{LabelField: []string{"que"}}, refused: `no column "que": correct --label-field`},
		{name: "title like a header", path: "a.csv", content: "Text\nid,text\n1,oak\n", refused: "remove the title"},
		{name: "padded title like a header", path: "a.csv", content: "Text;;\n;;\nid;text;label\n1;oak;a\n", refused: "remove the title"},
		{name: "open quote", path: "a.csv", content: "id,text\n1,\"oak\n2,elm\n", refused: "line 2: a quoted cell in this row is not closed"},
		{name: "open quote meets another", path: "a.csv", content: "id,text\n1,\"oak\n2,\"elm\"\n", refused: "line 2: a quoted cell"},
		{name: "open quote after a bare one", path: "a.csv", content: "id,text\n1\",\"oak\n2,\"elm\"\n", refused: "line 2: a quoted cell"},
		{name: "invalid UTF-8", path: "a.csv", content: "text\noak\ncaf\xe9\n", refused: "line 3: the text is not valid UTF-8"},
		{name: "UTF-16 with no mark", path: "a.csv", content: "t\x00e\x00x\x00t\x00\n\x00", refused: "--encoding utf-16le"},
		{name: "cut-off gzip", path: "a.csv.gz", content: zipped("text\n" + long)[:25], refused: "the gzip data is cut off"},
		{name: "no time is one", path: "a.csv", content: "text,time\noak,\nelm,3 min\n", refused: `line 3: cannot read the time "3 min"`},
		{name: "two ways, far down", path: "a.csv", content: "text,time\n" + strings.Repeat("oak,25/03/2025\n", 1999) + "fir,03/25/2025\nelm,03/04/2025\n",
			refused: `line 2002: the time "03/04/2025" reads two ways: give --time-format '%d/%m/%Y'`},
	})
}
