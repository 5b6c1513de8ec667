package broker

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// An embedded broker that is short of room keeps writes from reaching its files. It maps their
// subjects to one of its own, and answers there with a JetStream error, which any client understands.

const (
	refusedSubject = "_FQ.refused"
	refuserName    = "fqstream (disk)"
)

// refusedSubjects lists the subjects of the requests that there is no room for.
func refusedSubjects(s *server.Server, left room) []string {
	if left == roomForAll {
		return nil
	}
	subjects := []string{schema.Subject("*", schema.SubjectDocs), fmt.Sprintf(server.JSApiStreamInfoT, store.AskDocuments)}
	if left == roomForCommits {
		return subjects
	}
	subjects = append(subjects, fmt.Sprintf(server.JSApiStreamInfoT, store.AskWrites))
	report, err := s.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Config: true})
	if err != nil {
		return subjects // Only wrong options fail.
	}
	for _, account := range report.AccountDetails {
		for _, stream := range account.Streams {
			if stream.Config != nil && stream.Config.Storage == server.FileStorage {
				// Removing a message is a write too: the stream appends a record of it.
				subjects = append(subjects, fmt.Sprintf(server.JSApiStreamPurgeT, stream.Name), fmt.Sprintf(server.JSApiMsgDeleteT, stream.Name))
				subjects = append(subjects, stream.Config.Subjects...)
			}
		}
	}
	return subjects
}

// divert sends what is published on these subjects to the refuser.
func divert(s *server.Server, subjects []string) (err error) {
	for _, subject := range subjects {
		to := refusedSubject + ".one"
		if strings.HasSuffix(subject, ">") {
			to = refusedSubject + ".>" // A mapping must keep this wildcard.
		}
		err = errors.Join(err, s.GlobalAccount().AddMapping(subject, to))
	}
	return err
}

// streamName keeps a request from naming a path.
var streamName = regexp.MustCompile(`^[\w-]+$`)

// startRefuser answers the diverted requests, and passes on those for a rescan, until its connection is closed.
func startRefuser(s *server.Server, token string, rescans chan<- string) (*nats.Conn, error) {
	conn, err := nats.Connect("", nats.InProcessServer(s), nats.Token(token), nats.Name(refuserName), nats.NoReconnect())
	if err != nil {
		return nil, err
	}
	reply := fmt.Appendf(nil, `{"error":{"code":503,"err_code":%d,"description":%q}}`, server.JSInsufficientResourcesErr, store.Refusal)
	_, err = conn.Subscribe(refusedSubject+".>", func(request *nats.Msg) { _ = request.Respond(reply) }) // A plain publish wants no answer.
	_, rescanErr := conn.Subscribe(store.SubjectRescan, func(request *nats.Msg) {
		if streamName.Match(request.Data) && len(rescans) == 0 {
			rescans <- string(request.Data)
		}
	})
	if err = errors.Join(err, rescanErr, conn.Flush()); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
