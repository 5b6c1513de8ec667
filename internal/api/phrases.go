package api

import "github.com/fqstream/fqstream/schema"

// Phrases is the query for collocations.
var Phrases = Command[schema.PhrasesQuery, schema.Phrases]{"phrases",
	flat(func(r *schema.Phrases) *[]schema.Phrase { return &r.Terms })}
