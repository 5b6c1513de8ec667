package head

import (
	"container/heap"
	"time"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// window knows which documents leave next. A queue is kept only while its bound
// is set. Rows that were removed in another way stay in it, and are passed over.
type window struct {
	schema.Window
	byTime, byWriting queue
}

func (w *window) enqueue(row, written uint64, time int64) {
	if w.Span > 0 {
		w.byTime.add(queued{time, row})
	}
	if w.Documents > 0 {
		w.byWriting.add(queued{int64(written), row})
	}
}

// isCluttered reports whether most of a queue is rows that are gone.
func (w *window) isCluttered(live int) bool { return max(len(w.byTime), len(w.byWriting)) > 2*live }

// queueAll builds the window's queues afresh.
func (t *Tables) queueAll() {
	t.window.byTime, t.window.byWriting = nil, nil
	if t.window.Window == (schema.Window{}) {
		return
	}
	for ref := range t.sealed.All() {
		t.window.enqueue(ref.Row(), ref.Written(), ref.Time())
	}
	for _, unsealed := range t.unsealed.documents {
		if unsealed.ID != "" {
			t.window.enqueue(unsealed.Row, unsealed.Written, unsealed.Time)
		}
	}
}

// advanceWatermark returns the time that the corpus's clock gives a document.
func (t *Tables) advanceWatermark(own, arrival int64) int64 {
	if t.tally.Clock == "" {
		if t.tally.Clock = schema.ClockDocument; own == document.NoTime {
			t.tally.Clock = schema.ClockArrival
		}
	}
	first := t.tally.NextRow == 0
	switch {
	case t.tally.Clock == schema.ClockArrival || own == document.NoTime && first:
		own = arrival
	case own == document.NoTime:
		return t.tally.Watermark
	}
	if seen := min(own, arrival); first || seen > t.tally.Watermark {
		t.tally.Watermark = seen
	}
	return own
}

func (t *Tables) isLate(at int64) bool {
	return t.window.Span > 0 && at <= t.tally.Watermark-time.Duration(t.window.Span).Microseconds()
}

// expire removes the documents that the watermark has left behind.
func (t *Tables) expire() {
	for len(t.window.byTime) > 0 && t.isLate(t.window.byTime[0].key) {
		t.removeRow(t.window.byTime.take().row)
	}
}

// trim removes the documents that were written longest ago, until the rest fit the window.
func (t *Tables) trim() {
	for t.window.Documents > 0 && uint64(t.rows.Len()) > t.window.Documents {
		t.removeRow(t.window.byWriting.take().row)
	}
}

// removeRow removes a document, unless this row of it is gone already.
func (t *Tables) removeRow(row uint64) {
	if id := t.idAt(row); id != "" {
		t.remove(id)
	}
}

type queued struct {
	key int64
	row uint64
}

// queue is a heap with the least key first.
type queue []queued

func (q *queue) add(item queued) { heap.Push(q, item) }
func (q *queue) take() queued    { return heap.Pop(q).(queued) }

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].key < (*q)[j].key }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(item any)      { *q = append(*q, item.(queued)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
