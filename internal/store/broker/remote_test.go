package broker_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testbed.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

func tempFile(t *testing.T, data []byte) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "file"), data)
}

// startServer runs nats-server on a free loopback port with a configuration file, and returns its address.
func startServer(t *testing.T, config string) string {
	t.Helper()
	options, err := server.ProcessConfigFile(config)
	testbed.Must(t, err)
	options.Host, options.Port, options.HTTPPort, options.StoreDir = "127.0.0.1", server.RANDOM_PORT, 0, t.TempDir()
	options.NoSigs, options.NoLog = true, true
	s, err := server.NewServer(options)
	testbed.Must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	testbed.Eventually(t, "the broker is ready", func() bool { return s.ReadyForConnections(time.Second) })
	return s.Addr().String()
}

func serverWith(t *testing.T, format string, args ...any) string {
	t.Helper()
	return startServer(t, tempFile(t, fmt.Appendf(nil, format, args...)))
}

type key struct {
	nkeys.KeyPair
	public string
	seed   []byte
}

func newKey(t *testing.T, kind nkeys.PrefixByte) key {
	t.Helper()
	pair, err := nkeys.CreatePair(kind)
	testbed.Must(t, err)
	public, publicErr := pair.PublicKey()
	seed, seedErr := pair.Seed()
	testbed.Must(t, errors.Join(publicErr, seedErr))
	return key{pair, public, seed}
}

func sign(t *testing.T, claims jwt.Claims, signer key) string {
	t.Helper()
	token, err := claims.Encode(signer.KeyPair)
	testbed.Must(t, err)
	return token
}

// operatorServer returns a server's address, a credentials file that it takes, and one of an account that it does not know.
func operatorServer(t *testing.T) (address, good, bad string) {
	operator, system, account := newKey(t, nkeys.PrefixByteOperator), newKey(t, nkeys.PrefixByteAccount), newKey(t, nkeys.PrefixByteAccount)
	credentials := func(issuer key) string {
		user := newKey(t, nkeys.PrefixByteUser)
		file, err := jwt.FormatUserConfig(sign(t, jwt.NewUserClaims(user.public), issuer), user.seed)
		testbed.Must(t, err)
		return tempFile(t, file)
	}
	address = serverWith(t, "jetstream: on\noperator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%s: %q, %s: %q}",
		sign(t, jwt.NewOperatorClaims(operator.public), operator), system.public,
		system.public, sign(t, jwt.NewAccountClaims(system.public), operator),
		account.public, sign(t, jwt.NewAccountClaims(account.public), operator))
	return address, credentials(account), credentials(newKey(t, nkeys.PrefixByteAccount))
}

// expectConnect wants success if advice is empty, and otherwise an error that has it and would not be waited out.
func expectConnect(t *testing.T, remote broker.Remote, advice string) (message string) {
	t.Helper()
	conn, err := remote.Connect(t.Context(), zerolog.Nop())
	if err == nil {
		conn.Close()
	}
	if message = fmt.Sprint(err); advice == "" && err != nil || !strings.Contains(message, advice) || errors.Is(err, broker.ErrUnreachable) {
		t.Errorf("connecting gave %v, and should give %q", err, advice)
	}
	return message
}

func TestCredentials(t *testing.T) {
	const refused = "refused the credentials"
	user, stranger := newKey(t, nkeys.PrefixByteUser), newKey(t, nkeys.PrefixByteUser)
	byToken := serverWith(t, "jetstream: on\nauthorization { token: right-secret }")
	byPassword := serverWith(t, "jetstream: on\nauthorization { user: app, password: right-secret }")
	byNKey := serverWith(t, "jetstream: on\nauthorization { users: [{nkey: %s}] }", user.public)
	byCreds, goodCreds, badCreds := operatorServer(t)
	for name, tc := range map[string]struct {
		remote broker.Remote
		advice string
	}{
		"token":                  {broker.Remote{URL: byToken, Token: "right-secret"}, ""},
		"token in the URL":       {broker.Remote{URL: "nats://right-secret@" + byToken}, ""},
		"no token":               {broker.Remote{URL: byToken}, refused},
		"wrong token":            {broker.Remote{URL: byToken, Token: "wrong-secret"}, refused},
		"wrong tokens in lists":  {broker.Remote{URL: "nats://wrong-secret@" + byToken + ", wrong-secret@" + byPassword}, refused},
		"password":               {broker.Remote{URL: "nats://app:right-secret@" + byPassword}, ""},
		"wrong password":         {broker.Remote{URL: "nats://app:wrong@secret@" + byPassword}, refused},
		"password with a slash":  {broker.Remote{URL: "nats://app:12/secret@" + byPassword}, "percent-encode"},
		"password with a space":  {broker.Remote{URL: "nats://app:a secret@" + byPassword}, "percent-encode"},
		"token with a comma":     {broker.Remote{URL: "nats://" + byToken + ",secret@" + byToken}, "percent-encode"},
		"token as a parameter":   {broker.Remote{URL: "nats://" + byToken + "?token=secret"}, "give a token with --token"},
		"nkey":                   {broker.Remote{URL: byNKey, NKey: tempFile(t, user.seed)}, ""},
		"no nkey":                {broker.Remote{URL: byNKey}, refused},
		"wrong nkey":             {broker.Remote{URL: byNKey, NKey: tempFile(t, stranger.seed)}, refused},
		"seed for a file name":   {broker.Remote{URL: byNKey, NKey: string(user.seed)}, "--nkey must name"},
		"creds":                  {broker.Remote{URL: byCreds, Creds: goodCreds}, ""},
		"no creds":               {broker.Remote{URL: byCreds}, refused},
		"wrong creds":            {broker.Remote{URL: byCreds, Creds: badCreds}, refused},
		"missing creds file":     {broker.Remote{URL: byCreds, Creds: "secret"}, "--creds must name"},
		"creds and nkey":         {broker.Remote{URL: byCreds, Creds: goodCreds, NKey: tempFile(t, user.seed)}, "cannot go with"},
		"TLS where there's none": {broker.Remote{URL: "tls://" + byToken, Token: "right-secret"}, "has no TLS"},
		"no JetStream":           {broker.Remote{URL: serverWith(t, "jetstream: off")}, "start nats-server with -js"},
	} {
		t.Run(name, func(t *testing.T) {
			shown := expectConnect(t, tc.remote, tc.advice)
			if tc.advice == "" {
				shown = tc.remote.Redacted() // What a worker logs when it starts.
			}
			if strings.Contains(shown, "secret") || strings.Contains(shown, string(user.seed)) {
				t.Errorf("a secret shows in %q", shown)
			}
		})
	}
}
