package main

import (
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"
)

// An inbox has what has arrived, by the webhook's path or under "mail". refuse may turn a delivery away.
type inbox struct {
	mu      sync.Mutex
	arrived map[string][]string
	refuse  func(place string) bool
}

func (in *inbox) take(place, text string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.refuse != nil && in.refuse(place) {
		return false
	}
	in.arrived[place] = append(in.arrived[place], text)
	return true
}

func (in *inbox) refusing(refuse func(place string) bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.refuse = refuse
}

// want takes a pattern for each message that has arrived at a place so far.
func (in *inbox) want(e estate, place string, patterns ...string) {
	e.Helper()
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.arrived[place]) != len(patterns) {
		e.Fatalf("%s has %d messages, want %d: %q", place, len(in.arrived[place]), len(patterns), in.arrived[place])
	}
	for i, pattern := range patterns {
		e.matches(in.arrived[place][i], pattern)
	}
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, _ := io.ReadAll(r.Body); !in.take(r.URL.Path, string(body)) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (in *inbox) NewSession(*smtp.Conn) (smtp.Session, error) { return in, nil }
func (*inbox) Mail(string, *smtp.MailOptions) error           { return nil }
func (*inbox) Rcpt(string, *smtp.RcptOptions) error           { return nil }
func (*inbox) Reset()                                         {}
func (*inbox) Logout() error                                  { return nil }

func (in *inbox) Data(data io.Reader) error {
	m, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(m.Body))
	if !in.take("mail", m.Header.Get("Subject")+"\n"+string(body)) {
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	}
	return err
}

func TestEachMessageArrivesOnceAcrossARefusalAndAKill(t *testing.T) {
	slow(t)
	in := &inbox{arrived: map[string][]string{}}
	hooks, mailServer := httptest.NewServer(in), smtp.NewServer(in)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	go mailServer.Serve(listener) //nolint:errcheck // it ends with the test
	defer mailServer.Close()
	defer hooks.Close()
	e := newEstate(t, twoTeams+`base_url: https://example.com/fleet
smtp: {address: "`+listener.Addr().String()+`", from: fleetproof@example.com}
notify:
  - {team: shop, slack_env: SHOP, email: [shop@example.com]}
  - {team: pay, webhook_env: PAY}
  - {operator: true, webhook_env: OPERATOR}`)
	e.env = []string{"SHOP=" + hooks.URL + "/shop", "PAY=" + hooks.URL + "/secret", "OPERATOR=" + hooks.URL + "/operator"}
	e.addWeb("cart", "1.3.0")
	e.addWeb("till", "1.3.0")
	first := flaw{"GHSA-1", "left-pad", "HIGH", "<!channel> ```\r\nBcc: x@example.com"}
	e.publishFlaws(first)

	in.refusing(func(place string) bool { return place == "/secret" })
	if _, log := e.exits(0, "batch"); !strings.Contains(log, "the webhook in PAY did not get 1 message") || strings.Contains(log, "/secret") {
		t.Errorf("the refusal is not told, or the address is:\n%s", log)
	}
	in.want(e, "/shop", `cart: GHSA-1 in left-pad 1.3.0 \(high\): \\u0026lt;!channel\\u0026gt; ''' Bcc`)
	in.want(e, "mail", `^fleetproof: \d new items? for shop\n- cart: GHSA-1.*\r\n  https://example.com/fleet/advisories/GHSA-1.html`)
	in.want(e, "/secret")
	in.want(e, "/operator", "Not every team got its message")

	// The next batch is killed when the chat has its message, and the mail server has not yet taken its own.
	e.publishFlaws(first, flaw{"GHSA-2", "@shop/frame", "LOW", "Frames leak"})
	doomed := e.command("batch")
	in.mu.Lock()
	in.refuse = func(place string) bool { return place == "mail" && doomed.Process.Kill() == nil }
	must(t, doomed.Start())
	in.mu.Unlock()
	if doomed.Wait() == nil {
		t.Fatal("the batch was not killed")
	}
	in.refusing(nil)
	for range 2 {
		e.batch()
		in.want(e, "/shop", "GHSA-1", `1 new item for shop\\n- cart: GHSA-2`)
		in.want(e, "mail", "GHSA-1", "^fleetproof: 1 new item for shop\n- cart: GHSA-2")
		in.want(e, "/secret", `"repository":"till","team":"pay","kind":"advisory","id":"GHSA-1","severity":"high"`, `"id":"GHSA-2"`)
		in.want(e, "/operator", "")
	}

	must(t, os.RemoveAll(e.path("repositories/till")))
	e.exits(1, "batch")
	in.want(e, "/operator", "", "1 of 2 runs did not finish: till")
	in.want(e, "/secret", "", "", `"kind":"run"`)
	must(t, os.RemoveAll(e.path("osv")))
	e.exits(2, "batch")
	in.want(e, "/operator", "", "", "A batch could not begin")
}
