package monitors

import (
	"context"
	"fmt"
	"maps"
	"math"

	"github.com/fqstream/fqstream/internal/store"
)

// ledgerPages is enough for the counts of the most monitors, in messages that any broker takes.
const ledgerPages = 8

// page counts some monitors' matches among the documents written before Row.
// That is all that a restart needs to count each match once, however often it is published.
type page struct {
	Version int    `json:"version"`
	Row     uint64 `json:"row"`
	// Matches is by the monitors' ids.
	Matches map[string]uint64 `json:"matches"`
}

// ledger has every page, by the name of its note.
type ledger map[string]*page

func pageName(number int) string { return fmt.Sprint("matches-", number) }

func readLedger(ctx context.Context, monitors store.Monitors) (ledger, error) {
	l := ledger{}
	for number := range ledgerPages {
		p, err := store.ReadNote[page](ctx, monitors, pageName(number))
		if err != nil {
			return nil, err
		}
		if p.Version = store.MonitorVersion; p.Matches == nil {
			p.Matches = map[string]uint64{}
		}
		l[pageName(number)] = p
	}
	return l, nil
}

func (l ledger) pageOf(m *store.Monitor) *page {
	number := 0
	for _, b := range []byte(m.ID) {
		number += int(b)
	}
	return l[pageName(number%ledgerPages)]
}

// row returns the first written row that some page has not counted.
func (l ledger) row() uint64 {
	row := uint64(math.MaxUint64)
	for _, p := range l {
		row = min(row, p.Row)
	}
	return row
}

// keep forgets the monitors that have been removed.
func (l ledger) keep(list *store.MonitorList) {
	ids := make(map[string]bool, len(list.All))
	for _, m := range list.All {
		ids[m.ID] = true
	}
	for _, p := range l {
		maps.DeleteFunc(p.Matches, func(id string, _ uint64) bool { return !ids[id] })
	}
}
