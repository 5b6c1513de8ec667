// Package linalg is the linear algebra behind LSI: sparse and tall dense
// products in float32, a truncated SVD, and a matrix's whole spectrum, exact or
// estimated.
//
// Work is split in the same way for any number of workers, so a seed gives the
// same bits on one kind of processor. The hot loops have kernels for AVX2, chosen
// at run time, and for NEON; the build tag purego leaves only their plain Go twins.
// Shapes that do not agree are a bug of the caller's, and panic.
package linalg

//go:generate go run -C gen . -out ../kernel_amd64.s -pkg linalg
