package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// settingFlags are the settings that `config set` can change. They are nil where they were left out.
type settingFlags struct {
	MaxBytes *byteSize         `placeholder:"SIZE" group:"settings" help:"How much may wait to be counted before producers are held back (default 256MiB)."`
	Replicas *int              `placeholder:"N" group:"settings" help:"Copies of the corpus in a cluster (default 1)."`
	Period   map[string]string `placeholder:"JOB=SPAN" mapsep:"," group:"settings" help:"The least time between two runs of a job, such as terms=5s."`
	Size     map[string]int    `placeholder:"JOB=N" mapsep:"," group:"settings" help:"The length of the list that a job publishes, such as terms=500."`
	Off      []string          `placeholder:"JOB" group:"settings" help:"Turn jobs off."`
	On       []string          `placeholder:"JOB" group:"settings" help:"Turn jobs on."`
	Themes   *themeCount       `placeholder:"auto|K" group:"settings" help:"The most themes to find, or auto to let the documents decide (default auto)."`
	Model    modelFlags        `embed:""`
	Alerts   alertFlags        `embed:""`
}

type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	const least = 1000
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < least || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size of at least 1KB: write it as 500MB or 2GiB", text)
	}
	*b = byteSize(size)
	return nil
}

// apply writes the flags that were given over a corpus's settings.
func (f settingFlags) apply(corpus *schema.Corpus) error {
	if f.MaxBytes != nil {
		corpus.Storage.MaxBytes = int64(*f.MaxBytes)
	}
	if f.Replicas != nil {
		if *f.Replicas < 1 || *f.Replicas > 5 {
			return usageError("--replicas is %d: give 1 to 5", *f.Replicas)
		}
		corpus.Storage.Replicas = *f.Replicas
	}
	if f.Themes != nil {
		corpus.Themes = int(*f.Themes)
	}
	return cmp.Or(f.Model.apply(&corpus.Model), f.Alerts.apply(&corpus.Trends), f.applyToJobs(corpus))
}

func (f settingFlags) applyToJobs(corpus *schema.Corpus) error {
	corpus.Jobs = maps.Clone(corpus.Jobs)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(f.Period)), slices.Collect(maps.Keys(f.Size)), f.Off, f.On) {
		job, known := corpus.Jobs[name]
		if !known {
			return usageError("there is no job %q: use %s", name, strings.Join(slices.Sorted(maps.Keys(corpus.Jobs)), ", "))
		}
		if period, given := f.Period[name]; given {
			// The flag parser would say only that the value is invalid.
			if err := job.Period.UnmarshalText([]byte(period)); err != nil {
				return usageError("--period %s: %v", name, err)
			}
		}
		if size, given := f.Size[name]; given {
			job.Size = size
		}
		off, on := slices.Contains(f.Off, name), slices.Contains(f.On, name)
		if job.Off = off || job.Off && !on; off && on {
			return usageError("the %s job is turned both on and off: choose one", name)
		}
		if job.Period < 0 || job.Size < 0 {
			return usageError("the %s job has a negative period or size: give 0 or more", name)
		}
		corpus.Jobs[name] = job
	}
	return nil
}

// hide sets the words that a corpus's lists leave out, unless they are nil.
func hide(corpus *schema.Corpus, words *[]string) error {
	const mostBytes = 32 << 10 // Every list analyzes them, and they are part of the catalog's entry.
	if words == nil {
		return nil
	}
	corpus.ExcludeTerms = nil
	if all := strings.Join(*words, ","); len(all) > mostBytes || !utf8.ValidString(all) {
		return usageError("--exclude-terms must be valid UTF-8 of at most %s: put a longer list among the stop words", humanize.IBytes(mostBytes))
	}
	for _, word := range *words {
		if word = strings.TrimSpace(word); word != "" && !slices.Contains(corpus.ExcludeTerms, word) {
			corpus.ExcludeTerms = append(corpus.ExcludeTerms, word)
		}
	}
	return nil
}

// changeable lists the settings that `config set` can change, as people read them.
func changeable(corpus schema.Corpus) [][2]string {
	pairs := [][2]string{
		{"max-bytes", fmt.Sprintf("%s (%s)", humanize.IBytes(uint64(corpus.Storage.MaxBytes)), render.Counted(uint64(corpus.Storage.MaxBytes), "byte"))},
		{"replicas", strconv.Itoa(corpus.Storage.Replicas)},
		{"themes", themeCount(corpus.Themes).String()},
	}
	pairs = slices.Concat(pairs, modelSettings(corpus.Model), alertSettings(corpus.Trends))
	if len(corpus.ExcludeTerms) > 0 {
		pairs = append(pairs, [2]string{"exclude-terms", strings.Join(corpus.ExcludeTerms, ",")})
	}
	for _, name := range slices.Sorted(maps.Keys(corpus.Jobs)) {
		job := corpus.Jobs[name]
		state := map[bool]string{false: "on", true: "off"}[job.Off]
		if at := slices.IndexFunc(questions.Jobs, func(j query.Job) bool { return j.Name == name && j.Off(corpus) }); at >= 0 && !job.Off {
			state = "off while " + questions.Jobs[at].Needs + " is"
		}
		pairs = append(pairs, [2]string{name + " job", fmt.Sprintf("%s, period %s, size %d", state, job.Period, job.Size)})
	}
	return pairs
}

// check refuses a flag that contradicts the corpus's settings.
func (f settingFlags) check(stored schema.Corpus) error {
	wanted := stored
	if err := f.apply(&wanted); err != nil {
		return err
	}
	return contradiction(stored.Name, changeable(stored), changeable(wanted), useConfigSet)
}

const useConfigSet = "change it with `fqstream config set`"

// contradiction returns an error for the first setting that a corpus has and the flags do not want.
func contradiction(corpus string, has, wanted [][2]string, remedy string) error {
	for i, setting := range has {
		if setting != wanted[i] {
			return fmt.Errorf("corpus %q has %s: %s, not %s; leave the flag out, or %s", corpus, setting[0], setting[1], wanted[i][1], remedy)
		}
	}
	return nil
}

// corpusFlags describe a corpus to make, or to check an existing one against.
type corpusFlags struct {
	Analyzer analyzerFlags `embed:""`
	Counting countingFlags `embed:""`
	Settings settingFlags  `embed:""`
}

// newCorpus returns the settings that a new corpus would get. Call it before
// opening a store, so that a wrong flag makes nothing.
func (f corpusFlags) newCorpus(name string) (schema.Corpus, error) {
	analyzer, err := f.Analyzer.settings()
	if err != nil {
		return schema.Corpus{}, err
	}
	settings := questions.NewCorpus(name, analyzer)
	settings.Counting = f.Counting.over(settings.Counting)
	return settings, f.Settings.apply(&settings)
}

// checkAgainst refuses a flag that contradicts an existing corpus.
func (f corpusFlags) checkAgainst(s *session, corpus *store.Corpus) error {
	config, err := retry(s, corpus.Config)
	if err != nil {
		return err
	}
	return cmp.Or(f.Analyzer.check(config.Settings), f.Counting.check(config), f.Settings.check(config.Settings))
}

// ensure returns the command's corpus, which it makes with these settings if it is missing.
func (f corpusFlags) ensure(s *session, settings schema.Corpus) (corpus *store.Corpus, created bool, err error) {
	corpus, err = retry(s, func(ctx context.Context) (corpus *store.Corpus, err error) {
		corpus, created, err = s.catalog.Create(ctx, settings)
		return corpus, err
	})
	if err == nil && !created {
		err = f.checkAgainst(s, corpus)
	}
	return corpus, created, err
}
