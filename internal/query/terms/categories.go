package terms

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/aizawa"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// CategoriesBytes returns about the size of [CategoryRanker.Rank]'s answer.
func CategoriesBytes(snapshot *counts.Snapshot, q schema.CategoriesQuery) (bytes int) {
	const termBytes = 56
	for i := range snapshot.Categories {
		bytes += termBytes * (1 + query.Listed(q.List, uint64(len(snapshot.Categories[i].Terms))))
	}
	return bytes
}

// CategoryRanker ranks the terms of every category. It keeps the table's sums from one snapshot to
// the next, and reads in full only the categories that differ. The zero value is ready for concurrent use.
type CategoryRanker struct {
	mu   sync.Mutex
	rows map[string]categoryRow // by label
	sums []counts.Sums
}

type categoryRow struct {
	bag.Category
	// commonFirst holds the indexes of its terms, by falling number of bits in their counts.
	commonFirst []uint32
}

// Rank returns each category with its terms by Eq. 19, the largest category first.
func (r *CategoryRanker) Rank(snapshot *counts.Snapshot, analyzer *analysis.Analyzer, q schema.CategoriesQuery) (*schema.Categories, error) {
	top, err := query.Top(q.List)
	if err != nil {
		return nil, err
	}
	if CategoriesBytes(snapshot, q) > query.MostBytes {
		return nil, query.TooLarge("lower top, or ask `terms` about one category at a time")
	}
	hidden := query.Excluded(snapshot.Terms, analyzer, q.ExcludeTerms)
	r.mu.Lock()
	defer r.mu.Unlock()
	table, reply := r.follow(snapshot), new(schema.Categories)
	for _, category := range snapshot.Categories {
		ranked := candidates{table, category.Terms, category.Counts, category.Tokens}
		if top > 0 && top < len(ranked.ids) {
			ranked = r.rows[category.Label].contenders(table, top+len(hidden))
		}
		scores := ranked.scores(schema.MeasureTFKLI, aizawa.Linear)
		reply.Categories = append(reply.Categories, schema.Category{
			Label: category.Label, Documents: category.Documents, Terms: ranked.best(scores, top, hidden),
		})
	}
	slices.SortStableFunc(reply.Categories, func(a, b schema.Category) int { return cmp.Compare(b.Documents, a.Documents) })
	return reply, nil
}

// follow returns a snapshot's [categoryTable], which is valid until the next call. Its sums lack S, which Eq. 19 does not use.
func (r *CategoryRanker) follow(snapshot *counts.Snapshot) table {
	slots, t := snapshot.Terms.Slots(), table{units: uint64(len(snapshot.Categories))}
	sums, gone, rows := append(r.sums, make([]counts.Sums, max(slots-len(r.sums), 0))...), r.rows, map[string]categoryRow{}
	r.sums, r.rows = nil, nil // So that a panic leaves nothing half changed.
	for _, category := range snapshot.Categories {
		row := gone[category.Label]
		// Snapshots share the memory of a category that has not changed.
		if len(row.Counts) == 0 || len(category.Counts) == 0 || &row.Counts[0] != &category.Counts[0] {
			replaceCategory(sums, row.Category, category)
			row = categoryRow{category, commonFirst(category.Counts)}
		}
		rows[category.Label] = row
		delete(gone, category.Label)
		t.tokens += category.Tokens
	}
	for _, row := range gone {
		replaceCategory(sums, row.Category, bag.Category{})
	}
	r.sums, r.rows, t.terms = sums, rows, snapshot.Terms.WithSums(sums[:slots])
	return t
}

// replaceCategory changes the sums from one version of a category to another. It touches only the terms that differ.
func replaceCategory(sums []counts.Sums, was, now bag.Category) {
	for i, j := 0, 0; i < len(was.Terms) || j < len(now.Terms); {
		switch {
		case j == len(now.Terms) || i < len(was.Terms) && was.Terms[i] < now.Terms[j]:
			sums[was.Terms[i]].Frequency -= was.Counts[i]
			sums[was.Terms[i]].Documents--
			i++
		case i == len(was.Terms) || now.Terms[j] < was.Terms[i]:
			sums[now.Terms[j]].Frequency += now.Counts[j]
			sums[now.Terms[j]].Documents++
			j++
		default:
			if was.Counts[i] != now.Counts[j] {
				sums[now.Terms[j]].Frequency += now.Counts[j] - was.Counts[i]
			}
			i, j = i+1, j+1
		}
	}
}

// commonFirst is a counting sort of the counts' indexes, by falling number of bits.
func commonFirst(counts []uint64) []uint32 {
	var starts [66]int
	for _, count := range counts {
		starts[bits.LeadingZeros64(count)+1]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	order := make([]uint32, len(counts))
	for i, count := range counts {
		next := &starts[bits.LeadingZeros64(count)]
		order[*next], *next = uint32(i), *next+1
	}
	return order
}

// contenders returns those of the category's terms among which are the best n by Eq. 19.
// No term tells more than ln(F/f_dj), so the rare ones need not be read.
func (row categoryRow) contenders(t table, n int) candidates {
	const rounding = 1e-9
	kept, best := candidates{table: t, unitTokens: row.Tokens}, topk.Signed(n, nil)
	most := math.Log(float64(t.tokens)/float64(row.Tokens)) + rounding
	for _, i := range row.commonFirst {
		id, count := row.Terms[i], row.Counts[i]
		if 2*float64(count)*most < best.Floor() { // No later count is twice this one.
			break
		}
		if float64(count)*most < best.Floor() {
			continue
		}
		score := float64(count) * aizawa.CellInformation(count, t.terms.Sums(id).Frequency, row.Tokens, t.tokens)
		if best.Add(int(i), score); score+rounding*(1+math.Abs(score)) >= best.Floor() {
			kept.ids, kept.counts = append(kept.ids, id), append(kept.counts, count)
		}
	}
	return kept
}
