package bag

// ShareUnit is 1 in the fixed point of [Category.Shares].
const ShareUnit = 1 << 32

// Category is one row of the category × term table. A document counts in full
// under each of its labels. Snapshots share these rows, so they never change.
type Category struct {
	Label     string
	Documents int
	// Tokens is f_cj, the sum of Counts.
	Tokens uint64
	// Terms holds the ids of the terms with a non-zero count, ascending.
	Terms []uint32
	// Counts holds f_ij for each of Terms.
	Counts []uint64
	// Shares holds Σ ⌊ShareUnit·f/f_d⌋ over the category's documents for each of
	// Terms. It is an integer so that removing a document is exact.
	Shares []uint64
	// AllShares is the sum of Shares.
	AllShares uint64
}
