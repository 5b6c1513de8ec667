//go:build !unix

package cache

import (
	"errors"
	"os"
)

// Windows cannot delete a file that is mapped, so removed text could not be made to leave the cache. All stays on the heap there.
const canMap = false

func mapFile(*os.File, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmap([]byte) error { return nil }
