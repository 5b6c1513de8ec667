package metrics

import (
	"errors"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/guard"
)

// NotePanic reports whether err is a caught panic. If so, it logs it with its stack and counts it.
func NotePanic(log zerolog.Logger, corpus, work string, err error) bool {
	caught, ok := errors.AsType[*guard.Panic](err)
	if ok {
		log.Error().Str("work", work).Bytes("stack", caught.Stack).Msg(caught.Error())
		Panics.WithLabelValues(corpus, work).Inc()
	}
	return ok
}
