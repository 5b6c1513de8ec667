package schema

import "github.com/apache/arrow/go/v15/arrow"

var classifierTables = map[string][]arrow.Field{}
