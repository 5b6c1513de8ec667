package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/query/monitors/webhook"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

const key = "twenty-four bytes of key"

var secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))

func post(t *testing.T, hosts webhook.Hosts, timeout time.Duration, url string) error {
	client := webhook.NewClient(hosts, timeout)
	defer client.Close()
	return client.Post(t.Context(), webhook.Target{URL: url, Secret: secret}, "e1", []byte(`{"a":1}`))
}

func TestAPostIsSignedAsTheSpecificationSays(t *testing.T) {
	r := testbed.NewReceiver(t)
	testbed.Must(t, post(t, webhook.Hosts{r.Host}, time.Minute, r.URL))
	header, mac := r.Posts()[0].Header, hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("e1." + header.Get("webhook-timestamp") + `.{"a":1}`))
	if want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)); header.Get("webhook-signature") != want || header.Get("webhook-id") != "e1" {
		t.Errorf("the headers are %v, and the signature should be %s", header, want)
	}
}

// Check only compares text, so nothing is sent to these.
func TestOnlyListedHostsAreAllowed(t *testing.T) {
	hosts := webhook.Hosts{"Chat.test", "desk.test:443", "[::1]:81"}
	testbed.Must(t, hosts.Validate())
	for url, want := range map[string]string{
		"https://chat.test/a": "", "http://CHAT.test.:8080": "", "https://ann:pw@desk.test/in": "", "http://[0::1]:81": "",
		"http://desk.test": schema.CodeForbidden, "https://a.chat.test": schema.CodeForbidden, "https://chat.test@other.test": schema.CodeForbidden,
		"ftp://chat.test": schema.CodeBadRequest, "chat.test": schema.CodeBadRequest, "http://chat.test:0": schema.CodeBadRequest,
		"http://chät.test": schema.CodeBadRequest, "http://chat.test/" + strings.Repeat("a", 2048): schema.CodeBadRequest,
	} {
		if err := hosts.Check(url); (err == nil) != (want == "") || err != nil && !schema.HasCode(err, want) {
			t.Errorf("%.40s gives %v, want %q", url, err, want)
		}
	}
	for _, entry := range []string{"", "*", "*.test", "https://chat.test", "chat.test:", "chat.test/in"} {
		if (webhook.Hosts{entry}).Validate() == nil {
			t.Errorf("%q is taken for a host", entry)
		}
	}
}

func TestABadReceiverCostsOnePostAndRevealsNoCredential(t *testing.T) {
	unlisted := testbed.NewReceiver(t)
	if err := post(t, nil, time.Minute, unlisted.URL); !schema.HasCode(err, schema.CodeForbidden) {
		t.Errorf("a post to a host that is not listed gives %v", err)
	}
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		timeout time.Duration
		want    string
	}{
		"hangs": {func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			<-r.Context().Done()
		}, 50 * time.Millisecond, "did not answer within 50ms"},
		"redirects":      {http.RedirectHandler(unlisted.URL, http.StatusTemporaryRedirect).ServeHTTP, time.Minute, "redirects are not followed"},
		"quotes the URL": {func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusGone) }, time.Minute, "410 Gone"},
		"hangs up":       {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, time.Minute, "the post failed"},
		"never ends": {func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 4096))
			}
		}, time.Hour, "502"},
	} {
		server := httptest.NewServer(c.answer)
		host := server.Listener.Addr().String()
		err := post(t, webhook.Hosts{host}, c.timeout, "http://ann:hidden@"+host+"/hidden?key=hidden")
		if server.Close(); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("a receiver that %s gives %v, want %q", name, err, c.want)
		}
	}
	if got := unlisted.Posts(); len(got) > 0 {
		t.Errorf("the host that is not listed had %+v", got)
	}
}

func TestThePauseDoublesToFiveMinutes(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 9: 256 * time.Second, 10: 5 * time.Minute, 1000: 5 * time.Minute} {
		if got := webhook.Pause(failures); got != want {
			t.Errorf("after %d failures it is %s, want %s", failures, got, want)
		}
	}
}
