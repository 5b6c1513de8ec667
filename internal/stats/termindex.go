package stats

// termIndex finds the id of a term. A short term is its own key, so finding it
// follows no pointer, and the collector has none to trace.
type termIndex struct {
	short map[shortTerm]uint32
	long  map[string]uint32
}

// shortTerm is a term's length, then its bytes.
type shortTerm [16]byte

func shorten(term string) (key shortTerm, fits bool) {
	key[0] = byte(len(term))
	return key, copy(key[1:], term) == len(term)
}

// indexTerms returns the index of the terms that some document holds.
func indexTerms(names []Name, sums []Sums) termIndex {
	index := termIndex{short: make(map[shortTerm]uint32, len(names)), long: map[string]uint32{}}
	for id, name := range names {
		if sums[id].Documents > 0 {
			index.put(name.Term, uint32(id))
		}
	}
	return index
}

func (x termIndex) len() int { return len(x.short) + len(x.long) }

func (x termIndex) get(term string) (id uint32, found bool) {
	if key, fits := shorten(term); fits {
		id, found = x.short[key]
	} else {
		id, found = x.long[term]
	}
	return id, found
}

func (x termIndex) put(term string, id uint32) {
	if key, fits := shorten(term); fits {
		x.short[key] = id
	} else {
		x.long[term] = id
	}
}

func (x termIndex) remove(term string) {
	if key, fits := shorten(term); fits {
		delete(x.short, key)
	} else {
		delete(x.long, term)
	}
}
