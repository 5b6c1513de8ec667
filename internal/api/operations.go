package api

import "github.com/fqstream/fqstream/schema"

// The queries on a corpus's health.
var (
	Status = Command[schema.Query, schema.Status]{Name: "status"}
	Verify = Command[schema.Query, schema.Verification]{Name: "verify"}
)
