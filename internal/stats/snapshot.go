package stats

// Snapshot is a corpus's counts at one commit. It never changes.
type Snapshot struct {
	Tally Tally
	Terms *Terms
	// Documents and Categories are loaded only for the readers that ask for them.
	Documents  *Documents
	Categories Categories
}
