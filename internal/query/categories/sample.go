package categories

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/classify"
)

// lot returns a number in [0, 1] that depends only on a document's id. So a sample by lot does not depend
// on the order of the feed, and a later one is mostly the same, which lets a refit start from the last.
func lot(ref counts.Ref) float64 { return float64(xxhash.Sum64String(ref.ID())) / math.MaxUint64 }

// sample returns the labelled documents, or as many as there is room for. Each then has the same chance,
// except that a rare category keeps about 200, or fewer if that would take over a quarter of the room.
func sample(snapshot *counts.Snapshot, room int) (chosen []counts.Ref) {
	var postings []bag.Posting
	sizeOf := func(ref counts.Ref) float64 {
		postings = ref.Postings(postings[:0])
		return float64(classify.Size(len(postings)))
	}
	var documents, size float64
	for ref := range labelled(snapshot.Documents.All()) {
		documents, size = documents+1, size+sizeOf(ref)
	}
	if size <= float64(room) {
		return slices.Collect(labelled(snapshot.Documents.All()))
	}
	// The room is not quite filled, so that chance seldom overfills it.
	share := 0.97 * float64(room) / size
	least := min(200, share*documents/4/float64(len(snapshot.Categories)))
	extra := 0.0
	for _, category := range snapshot.Categories {
		extra += max(0, min(least, float64(category.Documents))-share*float64(category.Documents))
	}
	share -= extra / documents
	left := float64(room)
	var labels []string
	for ref := range labelled(snapshot.Documents.All()) {
		chance := share
		labels = ref.Labels(labels[:0])
		for _, label := range labels {
			category, _ := snapshot.Categories.Find(label)
			chance = max(chance, least/float64(category.Documents))
		}
		if lot(ref) < chance && sizeOf(ref) <= left {
			chosen, left = append(chosen, ref), left-sizeOf(ref)
		}
	}
	return chosen
}

// worthFitting reports whether a sample can teach more than the counts of all the documents do.
// Very many categories leave room for only a few examples of each.
func worthFitting(sampled, documents, categories int) bool {
	const enoughEach, enoughShare = 30, 0.25
	return categories <= classify.MaxCategories && (sampled >= enoughEach*categories || float64(sampled) >= enoughShare*float64(documents))
}

// holdOut draws about a tenth of a snapshot's labelled documents, or about 2,000 if that is fewer.
func holdOut(snapshot *counts.Snapshot, documents uint64) (refs []counts.Ref) {
	for ref := range labelled(snapshot.Documents.All()) {
		if lot(ref) < min(0.1, 2000/float64(documents)) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// sampleUnlabelled draws by lot as many of a snapshot's unlabelled documents as a fit takes, given how many there are.
func sampleUnlabelled(snapshot *counts.Snapshot, documents uint64) (chosen refs) {
	meanSize := float64(classify.Size(int(snapshot.Tally.Tokens / snapshot.Tally.Documents))) // Tokens are no fewer than postings.
	share, left := min(classify.MostUnlabelled, 1.5*classify.MaxUnlabelledSize/meanSize)/float64(documents), classify.MaxUnlabelledSize
	var postings []bag.Posting
	for ref := range snapshot.Documents.All() {
		if ref.LabelCount() > 0 || lot(ref) >= share {
			continue
		}
		if postings = ref.Postings(postings[:0]); classify.Size(len(postings)) <= left {
			chosen, left = append(chosen, ref), left-classify.Size(len(postings))
		}
	}
	return chosen
}

type refs []counts.Ref

func (r refs) Len() int { return len(r) }

func (r refs) Postings(dst []bag.Posting, row int) []bag.Posting { return r[row].Postings(dst) }
