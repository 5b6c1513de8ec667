// Package faults holds only a test. It runs a three-node cluster and six workers
// as processes on loopback, breaks them, and checks that nothing is lost:
//
//	go test -tags slow ./internal/testing/faults -v -timeout 0 -args -faults 200 -seed 1
package faults
