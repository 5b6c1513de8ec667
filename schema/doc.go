// Package schema names what fqstream's producers, workers and subscribers agree
// on: subjects, JSON messages, Arrow tables and format versions. It holds no logic.
//
// The JSON types work with encoding/json. Later releases may add fields, so
// readers should ignore those that they do not know.
package schema

// The versions of the stored and wire formats that this release writes. A
// reader refuses a later version than its own.
const (
	CorpusVersion   = 1
	ManifestVersion = 1
	// EnvelopeVersion covers the Arrow tables of batches, segments and models.
	EnvelopeVersion = 1
	// MessageVersion covers the JSON of replies and published messages.
	MessageVersion = 1
)
