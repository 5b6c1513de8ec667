package aizawa

import "math"

// Contrast returns the feature quantity, in bits, of a term x and one side y of two sets of documents:
//
//	P(x,y) · log₂(P(x,y) / (P(x)·P(y)))
//
// Each P is a share of both sides' documents, so a term counts once in a document. The side has this
// many documents, of which holders have the term. It is 0 unless that is a greater share than the other side's.
func Contrast(holders, otherHolders uint32, documents, otherDocuments int) float64 {
	if uint64(holders)*uint64(otherDocuments) <= uint64(otherHolders)*uint64(documents) {
		return 0
	}
	total := uint64(documents + otherDocuments)
	return float64(holders) / float64(total) * CellInformation(uint64(holders), uint64(holders)+uint64(otherHolders), uint64(documents), total) / math.Ln2
}
