// Package heap tunes how a process of ours gets its memory.
package heap
