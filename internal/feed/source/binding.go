package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The fields of a document that a column can feed.
const (
	fieldID     = "id"
	fieldText   = "text"
	fieldTitle  = "title"
	fieldLabels = "labels"
	fieldTags   = "tags"
	fieldTime   = "time"
	fieldMeta   = "meta"
)

// binding says that a column, or a member of a JSON object, feeds a field.
type binding struct {
	field string
	name  string
	key   string // name, folded
	flag  string
	// named says that a flag gave the name. A file may lack a column with a default name, except the text's.
	named bool
}

// takesMany reports whether the field gathers several values.
func (b binding) takesMany() bool {
	return b.field == fieldText || b.field == fieldLabels || b.field == fieldTags
}

func (o Options) bind() ([]binding, error) {
	// A default name is dropped if --ignore-field gives it, or if --text-field does: that column would count twice.
	var taken []string
	for _, name := range slices.Concat(o.TextField, o.IgnoreField) {
		taken = append(taken, fold(name))
	}
	var bindings []binding
	for _, choice := range []struct {
		field, flag     string
		names, defaults []string
	}{
		{fieldID, "--id-field", listOf(o.IDField), []string{"id"}},
		{fieldText, "--text-field", o.TextField, []string{"text"}},
		{fieldTitle, "--title-field", listOf(o.TitleField), []string{"title"}},
		{fieldLabels, "--label-field", o.LabelField, []string{"label", "labels"}},
		{fieldTags, "--tag-field", o.TagField, []string{"tag", "tags"}},
		{fieldTime, "--time-field", listOf(o.TimeField), []string{"time"}},
		{fieldMeta, "--meta-field", o.MetaField, nil},
	} {
		names, named := choice.names, len(choice.names) > 0
		if !named {
			names = slices.DeleteFunc(choice.defaults, func(name string) bool { return slices.Contains(taken, name) })
		}
		for _, name := range names {
			next := binding{field: choice.field, name: strings.TrimSpace(name), key: fold(name), flag: choice.flag, named: named}
			if next.key == "" {
				return nil, fmt.Errorf("%s is empty: give the name of a column or field", next.flag)
			}
			if slices.ContainsFunc(bindings, func(b binding) bool { return b.field == next.field && b.key == next.key }) {
				return nil, fmt.Errorf("%s names %q twice: keep one", next.flag, name)
			}
			bindings = append(bindings, next)
		}
		if choice.field == fieldText && len(names) == 0 {
			return nil, fmt.Errorf("--ignore-field leaves no text: name another column or field with %s", choice.flag)
		}
	}
	return bindings, nil
}

func listOf(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// fold spells a name so that those which look alike are equal, whatever their
// letter case, spacing and encoding of accents.
func fold(name string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.FieldsFunc(name, isPadding), " ")))
}

// isPadding reports whether r is invisible. Ctrl-Z ends files from old programs.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a' || r == 0
}

func trim(text string) string { return strings.TrimFunc(text, isPadding) }

// textNames lists the names that the text is sought under, for a message.
func (s *settings) textNames() string {
	var names []string
	for _, b := range s.bindings {
		if b.field == fieldText {
			names = append(names, fmt.Sprintf("%q", b.name))
		}
	}
	return strings.Join(names, " or ")
}

// quoteAll lists the first few names for a message.
func quoteAll(names []string) string {
	const most = 20
	if len(names) == 0 {
		return "none"
	}
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
