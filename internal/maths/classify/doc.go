// Package classify says which categories a bag of words belongs to.
//
// Two things know about categories. [Counts] is the live category × term table:
// cheap to build for every snapshot, and enough for the methods of Aizawa (2000,
// §4) and for born. A [Model] is what [Fit] learns from the labelled documents
// themselves, now and then. A [Classifier] joins the newest counts to a model
// that may be older, or missing. An [Evaluation] compares answers with the truth.
// A model may have an [Aid] that reads the wording of short texts, and one that has learnt from unlabelled documents.
//
// In formulas, f_ij is the count of term i in category j, and f_wi, f_cj and F
// are its sums by term, by category and in all. M is the number of terms in the
// table, and h_i is a term's count in the text. Logarithms are natural.
package classify
