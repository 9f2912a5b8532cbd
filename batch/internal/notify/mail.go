package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"slices"
	"strings"
	"time"
)

// A Mailbox is one address, behind an SMTP server. The user and the password, if it needs them, come from variables.
type Mailbox struct {
	From, To                               *mail.Address
	Server, UserVariable, PasswordVariable string
}

func (b Mailbox) String() string { return b.To.Address }

// On this port a connection starts with TLS. On any other it changes to TLS if the server offers that.
const tlsPort = "465"

// Send implements Channel.
func (b Mailbox) Send(ctx context.Context, m Message) error {
	host, port, _ := net.SplitHostPort(b.Server) // the fleet file has been checked
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", b.Server)
	if err != nil {
		return err
	}
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	secure, talk := &tls.Config{ServerName: host}, connection
	if port == tlsPort {
		talk = tls.Client(connection, secure)
	}
	client, err := smtp.NewClient(talk, host)
	if err != nil {
		return err
	}
	if offered, _ := client.Extension("STARTTLS"); offered {
		if err := client.StartTLS(secure); err != nil {
			return err
		}
	}
	if err := b.logIn(client, host); err != nil {
		return err
	}
	if err := b.hand(client, m); err != nil {
		return err
	}
	_ = client.Quit() // the server has taken the message
	return nil
}

// logIn fails rather than send a password without TLS to another machine.
func (b Mailbox) logIn(client *smtp.Client, host string) error {
	if b.UserVariable == "" {
		return nil
	}
	user, noUser := secret(b.UserVariable)
	password, noPassword := secret(b.PasswordVariable)
	if err := errors.Join(noUser, noPassword); err != nil {
		return err
	}
	auth := smtp.PlainAuth("", user, password, host)
	_, offered := client.Extension("AUTH")
	if ways := strings.Fields(strings.ToUpper(offered)); slices.Contains(ways, "LOGIN") && !slices.Contains(ways, "PLAIN") {
		auth = &prompted{auth, []string{user, password}}
	}
	return client.Auth(auth)
}

// prompted is the mechanism LOGIN, in which the server asks for the user and then for the password.
type prompted struct {
	plain   smtp.Auth // it knows which connections are safe for a password
	answers []string
}

func (p *prompted) Start(server *smtp.ServerInfo) (string, []byte, error) {
	_, _, err := p.plain.Start(server)
	return "LOGIN", nil, err
}

func (p *prompted) Next(_ []byte, asked bool) (answer []byte, _ error) {
	if asked && len(p.answers) == 0 {
		return nil, errors.New("the server asks for more than a user and a password")
	} else if asked {
		answer, p.answers = []byte(p.answers[0]), p.answers[1:]
	}
	return answer, nil
}

func (b Mailbox) hand(client *smtp.Client, m Message) error {
	if err := client.Mail(b.From.Address); err != nil {
		return err
	}
	if err := client.Rcpt(b.To.Address); err != nil {
		return err
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	fmt.Fprintf(data, "From: %s\nTo: %s\nSubject: %s\nDate: %s\nMessage-ID: <%s@fleetproof.invalid>\nAuto-Submitted: auto-generated\n"+
		"MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n",
		b.From, b.To, mime.QEncoding.Encode("utf-8", oneLine(m.Subject)), m.Created.Format(time.RFC1123Z), m.ID)
	body := quotedprintable.NewWriter(data)
	_, err = io.WriteString(body, m.text())
	return errors.Join(err, body.Close(), data.Close())
}
