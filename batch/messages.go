package batch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/mail"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/internal/notify"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/lock"
)

// A Recipient is where the messages for a team go, or those for the operator.
type Recipient struct {
	Team       string   `yaml:"team,omitempty"`
	Operator   bool     `yaml:"operator,omitempty"`
	SlackEnv   string   `yaml:"slack_env,omitempty"`
	WebhookEnv string   `yaml:"webhook_env,omitempty"`
	Email      []string `yaml:"email,omitempty"`
}

// everyTeam gets each team's message, and one about the repositories that have no team.
const everyTeam = "*"

// SMTP is the server that takes mail.
type SMTP struct {
	Address     string `yaml:"address"`
	From        string `yaml:"from"`
	UserEnv     string `yaml:"user_env,omitempty"`
	PasswordEnv string `yaml:"password_env,omitempty"`
}

var variableName = regexp.MustCompile(`^([A-Za-z_]\w*)?$`)

func (f *Fleet) checkRecipients(document *yaml.Node) error {
	teams := []string{everyTeam, f.Defaults.Team}
	for _, r := range f.Repositories {
		teams = append(teams, r.Team)
	}
	for _, s := range f.Discover {
		teams = append(teams, s.Team)
	}
	err := f.SMTP.check(child(document, "smtp"))
	for i, r := range f.Notify {
		node := item(child(document, "notify"), i)
		_, unaddressed := mail.ParseAddressList(strings.Join(r.Email, ","))
		err = cmp.Or(err,
			failIf(r.Team == "" && !r.Operator, node, `say whose messages these are, with team, team: "*" or operator: true`),
			failIf(r.Team != "" && !slices.Contains(teams, r.Team), node, "no repository has the team %q; did you mean %q?", r.Team, nearest(r.Team, teams)),
			failIf(r.SlackEnv+r.WebhookEnv == "" && len(r.Email) == 0, node, "say where the messages go, with slack_env, webhook_env or email"),
			failIf(!variableName.MatchString(r.SlackEnv) || !variableName.MatchString(r.WebhookEnv), node,
				"a webhook's address is a secret, so put it into a variable, and write only that variable's name here"),
			failIf(len(r.Email) > 0 && unaddressed != nil, child(node, "email"), "email must list addresses such as team@example.com"),
			failIf(len(r.Email) > 0 && f.SMTP == SMTP{}, node, "mail needs a server; add smtp, with its address and from"),
		)
	}
	return err
}

func (s SMTP) check(node *yaml.Node) error {
	if s == (SMTP{}) {
		return nil
	}
	_, _, portless := net.SplitHostPort(s.Address)
	_, unaddressed := mail.ParseAddress(s.From)
	return cmp.Or(
		failIf(portless != nil || strings.Contains(s.Address, "/"), node, "smtp needs an address with its port, such as mail.example.com:587"),
		failIf(unaddressed != nil, node, "smtp needs from, an address such as fleetproof@example.com"),
		failIf((s.UserEnv == "") != (s.PasswordEnv == "") || !variableName.MatchString(s.UserEnv+s.PasswordEnv), node,
			"user_env and password_env go together, and each is the name of a variable"),
	)
}

func (f *Fleet) channelsOf(r Recipient) (channels []notify.Channel) {
	if r.SlackEnv != "" {
		channels = append(channels, notify.Webhook{Variable: r.SlackEnv, Slack: true})
	}
	if r.WebhookEnv != "" {
		channels = append(channels, notify.Webhook{Variable: r.WebhookEnv})
	}
	from, _ := mail.ParseAddress(f.SMTP.From) // both have been checked
	addresses, _ := mail.ParseAddressList(strings.Join(r.Email, ","))
	for _, to := range addresses {
		channels = append(channels, notify.Mailbox{From: from, To: to, Server: f.SMTP.Address, UserVariable: f.SMTP.UserEnv, PasswordVariable: f.SMTP.PasswordEnv})
	}
	return channels
}

// withOutbox returns what could not be done.
func (f *Fleet) withOutbox(ctx context.Context, root string, post func(notify.Outbox) []error) (problems []string) {
	if len(f.Notify) == 0 {
		return nil
	}
	outbox := notify.Outbox{Dir: filepath.Join(root, runs.BatchesFolder, "messages"), Wait: time.Second}
	release, err := lock.Wait(ctx, filepath.Join(outbox.Dir, ".lock"))
	if err != nil {
		return []string{"no message could be sent: " + err.Error()}
	}
	defer release()
	for _, err := range post(outbox) {
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	return problems
}

// TellTeams sends each team one message with what is new to it, if anything is. It says which did not arrive.
func (f *Fleet) TellTeams(ctx context.Context, root string, estate report.Estate) []string {
	return f.withOutbox(ctx, root, func(outbox notify.Outbox) (errs []error) {
		byTeam := map[string][]report.Notice{}
		for _, member := range estate.Members() { // a team with nothing open may still have a message waiting
			byTeam[member.Team] = nil
		}
		for _, notice := range estate.Notices() {
			if f.BaseURL != "" {
				notice.Page = strings.TrimSuffix(f.BaseURL, "/") + "/" + notice.Page
			}
			byTeam[notice.Team] = append(byTeam[notice.Team], notice)
		}
		for _, r := range f.Notify {
			for _, team := range slices.Sorted(maps.Keys(byTeam)) {
				if r.Team != everyTeam && (r.Team != team || team == "") {
					continue
				}
				for _, channel := range f.channelsOf(r) {
					errs = append(errs, outbox.Post(ctx, channel, f.file+" team "+team, byTeam[team], func(news []report.Notice) string {
						return fmt.Sprintf("fleetproof: %s for %s", report.Count(len(news), "new item"), cmp.Or(team, "the repositories without a team"))
					}))
				}
			}
		}
		return errs
	})
}

// TellOperator sends the troubles of one batch, if it had any. Each has a key, and is told once however often the batch is resumed.
func (f *Fleet) TellOperator(ctx context.Context, root string, troubles map[string]string) []string {
	return f.withOutbox(ctx, root, func(outbox notify.Outbox) (errs []error) {
		var notices []report.Notice
		for _, key := range slices.Sorted(maps.Keys(troubles)) {
			notices = append(notices, report.Notice{Kind: "batch", Text: troubles[key], Page: f.BaseURL, Keys: []string{key}})
		}
		for _, r := range slices.DeleteFunc(slices.Clone(f.Notify), func(r Recipient) bool { return !r.Operator }) {
			for _, channel := range f.channelsOf(r) {
				errs = append(errs, outbox.Post(ctx, channel, f.file+" operator", notices, func([]report.Notice) string {
					return "fleetproof: a batch of " + f.file + " needs its operator"
				}))
			}
		}
		return errs
	})
}

// Unfinished names the batch that had stopped with repositories left when this one began, which may be this one. It may be empty.
func (b *Batch) Unfinished() string { return b.unfinished }
