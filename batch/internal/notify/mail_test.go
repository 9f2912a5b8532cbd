//go:build linux

package notify

import (
	"cmp"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// A postOffice takes mail only from someone who has logged in, and notes all that it hears.
type postOffice struct {
	mechanism string
	mu        sync.Mutex
	heard     []string
}

type visit struct {
	*postOffice
	connection *smtp.Conn
	admitted   bool
}

func (o *postOffice) NewSession(c *smtp.Conn) (smtp.Session, error) {
	return &visit{postOffice: o, connection: c}, nil
}

func (v *visit) hear(what string) {
	_, secure := v.connection.TLSConnectionState()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.heard = append(v.heard, what+map[bool]string{false: " in the clear"}[secure])
}

func (v *visit) admit(_, user, password string) error {
	v.hear(user + ":" + password)
	if v.admitted = user == "nightly" && password == "s3cret"; !v.admitted {
		return smtp.ErrAuthFailed
	}
	return nil
}

func (v *visit) AuthMechanisms() []string { return []string{v.mechanism} }

func (v *visit) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != v.mechanism {
		return nil, smtp.ErrAuthUnknownMechanism
	} else if mechanism == sasl.Login {
		return &questioning{visit: v}, nil
	}
	return sasl.NewPlainServer(v.admit), nil
}

func (v *visit) Mail(string, *smtp.MailOptions) error {
	if !v.admitted {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (v *visit) Data(data io.Reader) error {
	m, err := mail.ReadMessage(data)
	if err == nil {
		v.hear(m.Header.Get("Subject"))
	}
	return err
}

func (*visit) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (*visit) Reset()                               {}
func (*visit) Logout() error                        { return nil }

// questioning is the server's side of LOGIN, which the library lacks.
type questioning struct {
	*visit
	user string
}

func (q *questioning) Next(answer []byte) (question []byte, done bool, err error) {
	if len(answer) == 0 {
		return []byte("Username:"), false, nil
	} else if q.user == "" {
		q.user = string(answer)
		return []byte("Password:"), false, nil
	}
	return nil, true, q.admit("", q.user, string(answer))
}

// trustedTLS has a certificate for 127.0.0.1 that this process trusts. Only on Linux can a variable say so.
func trustedTLS(t *testing.T) *tls.Config {
	web := httptest.NewTLSServer(nil)
	web.Close()
	file := filepath.Join(t.TempDir(), "authority.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", file)
	return &tls.Config{Certificates: web.TLS.Certificates}
}

func TestAPasswordGoesOnlyToAServerThatHasProvedItsName(t *testing.T) {
	// It is on loopback too, but neither the certificate nor net/smtp takes it for this machine.
	const elsewhere = "127.0.0.2"
	secure := trustedTLS(t)
	for _, mechanism := range []string{sasl.Plain, sasl.Login} {
		for name, c := range map[string]struct {
			host, password string
			tls            *tls.Config
			heard, refusal string
		}{
			"with STARTTLS":              {tls: secure, heard: "nightly:s3cret, news"},
			"with a wrong password":      {tls: secure, password: "guess", heard: "nightly:guess", refusal: "535"},
			"with another's certificate": {host: elsewhere, tls: secure, refusal: "certificate is valid for"},
			"without TLS":                {host: elsewhere, refusal: "unencrypted connection"},
			"without TLS, on localhost":  {heard: "nightly:s3cret in the clear, news in the clear"},
		} {
			t.Run(mechanism+" "+name, func(t *testing.T) {
				listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", cmp.Or(c.host, "127.0.0.1")+":0")
				if err != nil {
					t.Fatal(err)
				}
				office := &postOffice{mechanism: mechanism}
				server := smtp.NewServer(office)
				server.TLSConfig, server.AllowInsecureAuth, server.ErrorLog = c.tls, true, log.New(io.Discard, "", 0)
				go server.Serve(listener) //nolint:errcheck // it ends with the test
				defer server.Close()
				t.Setenv("MAIL_USER", "nightly")
				t.Setenv("MAIL_PASSWORD", cmp.Or(c.password, "s3cret"))
				address := &mail.Address{Address: "shop@example.com"}
				box := Mailbox{From: address, To: address, Server: listener.Addr().String(), UserVariable: "MAIL_USER", PasswordVariable: "MAIL_PASSWORD"}

				err = box.Send(t.Context(), Message{Subject: "news"})
				if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
					t.Errorf("got the error %v, want %q", err, c.refusal)
				}
				office.mu.Lock()
				defer office.mu.Unlock()
				if heard := strings.Join(office.heard, ", "); heard != c.heard {
					t.Errorf("the server heard %q, want %q", heard, c.heard)
				}
			})
		}
	}
}
