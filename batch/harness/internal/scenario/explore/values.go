package explore

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// The users that scenarios log in as. All have one password, of which rows get the cheapest bcrypt hash.
const (
	firstUser, secondUser = "alice", "bob"
	adminUser             = "admin"
	newPassword           = "Battery-Staple-43"
	password              = "Correct-Horse-42"
	passwordHash          = "$2a$04$cLSBb5NvM1HR3660fj2yQ.ZkbDcp.CINJvvt1tcIutFFX5e.ys8jy"
)

// An edition is one set of plain values, so that two things, or one before and after a change, differ in every field.
type edition struct {
	word, person string
	number       int
}

var (
	firstThing   = edition{"first", "carol", 1}
	secondThing  = edition{"second", "dave", 2}
	changedThing = edition{"changed", "erin", 3}
	userEditions = map[string]edition{
		firstUser: {"first", firstUser, 1}, secondUser: {"second", secondUser, 2},
		adminUser: {"third", "walter", 3}, // many services add a user named admin as they start
	}
)

// These match bare names.
var (
	passwordName = regexp.MustCompile(`passw|^pass$|^pwd$`)
	personName   = regexp.MustCompile(`^(user(name)?|login|handle|nick(name)?|account|author|owner|recipient)$`)
	numberName   = regexp.MustCompile(`^(n|num\w*|\w*count|\w*size|limit|offset|page|perpage|\w*id)$`)
	waitName     = regexp.MustCompile(`^(wait|delay|duration|seconds|sleep)$`)
	namedValues  = []struct {
		name  *regexp.Regexp
		value string // with the edition's word, person and number
	}{
		{regexp.MustCompile(`mail`), "%[2]s@example.com"},
		{regexp.MustCompile(`ur[il]$|link|image|avatar|website`), "https://example.com/%[1]s"},
		{regexp.MustCompile(`uuid|guid`), "00000000-0000-4000-8000-%012[3]d"},
		{regexp.MustCompile(`phone|e164`), "+1202555010%[3]d"},
		{regexp.MustCompile(`currency`), "USD"},
		{regexp.MustCompile(`^(date|day)|[^p]date$`), "2099-01-%02[3]d"},
		{regexp.MustCompile(`^(status)?code$`), "200"},
		{waitName, "0"},
		{regexp.MustCompile(`seed$`), "%[3]d"},
		{regexp.MustCompile(`^alpha`), "%[1]s"},
		{regexp.MustCompile(`^numeric`), "%[3]d"},
	}
)

// text is a likely value for a name. In something that has a password, a name is a person's.
func (ed edition) text(name, format string, ofPerson bool) string {
	switch name = bare(name); {
	case passwordName.MatchString(name) && strings.Contains(name, "new"):
		return newPassword
	case passwordName.MatchString(name):
		return password
	case format == "email" || strings.Contains(name, "mail"):
		name, format = "mail", ""
	case personName.MatchString(name), ofPerson && name == "name":
		return ed.person
	}
	for _, named := range namedValues {
		if !named.name.MatchString(format) && !named.name.MatchString(name) {
			continue
		} else if strings.Contains(named.value, "%") {
			return fmt.Sprintf(named.value, ed.word, ed.person, ed.number)
		}
		return named.value
	}
	return strings.TrimSuffix(ed.word+"-"+name, "-")
}

// plain is a likely value for a param, or for a key of a query or a form.
func (ed edition) plain(name, pattern string) string {
	text := ed.text(name, "", false)
	_, notANumber := strconv.Atoi(text)
	if notANumber != nil && (numberName.MatchString(bare(name)) || strings.Contains(pattern, "0-9") || strings.Contains(pattern, `\d`)) {
		return strconv.Itoa(ed.number)
	}
	return text
}

func (ed edition) json(shape *scenario.Shape, ofPerson bool) string {
	within := func(n int64) int64 {
		if shape.Max != nil {
			n = min(n, *shape.Max)
		}
		if shape.Min != nil {
			n = max(n, *shape.Min)
		}
		return n
	}
	switch {
	case len(shape.OneOf) > 0 && shape.Kind == scenario.String:
		return jsonOf(shape.OneOf[(ed.number-1)%len(shape.OneOf)])
	case len(shape.OneOf) > 0:
		return shape.OneOf[(ed.number-1)%len(shape.OneOf)]
	case shape.Default != nil && ed == firstThing: // a large one may ask for much work, and the least for none
		return fmt.Sprint(within(min(*shape.Default, 2)))
	case shape.Kind == scenario.Boolean:
		return strconv.FormatBool(ed != changedThing)
	case shape.Kind == scenario.Time:
		return fmt.Sprintf(`"2099-01-%02dT12:00:00Z"`, ed.number)
	case shape.Kind != scenario.String && waitName.MatchString(bare(shape.Name)):
		return fmt.Sprint(within(0))
	case shape.Kind != scenario.String:
		return fmt.Sprint(within(int64(ed.number)))
	}
	text := ed.text(shape.Name, shape.Format, ofPerson)
	return jsonOf(ofLength(text, within(int64(len(text)))))
}

// Longer texts would make a test hard to read.
const longestText = 4100

func ofLength(text string, n int64) string {
	n = min(max(n, 0), longestText)
	return (text + strings.Repeat("x", max(int(n)-len(text), 0)))[:n]
}

func jsonOf(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it holds only what JSON can
	return strings.TrimSpace(text.String())
}

// unquoted is a value of JSON as a part of a path or a form.
func unquoted(value string) string {
	_ = json.Unmarshal([]byte(value), &value) // any other stays as it is
	return value
}

func basic(user, secret string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+secret))
}

// anyValues are worth trying wherever a request has a text.
var anyValues = []string{"1", "0", "2", "abc", "-1", "true", "10ms", "0.5", "", "99999999999999999999"}

const multipart = "--part\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\nhello\r\n--part--\r\n"

// anyBodies are for code that reads a body by itself, each with its type.
var anyBodies = [][2]string{
	{"hello", "text/plain"}, {`{"key":"value"}`, "application/json"}, {"key=value", "application/x-www-form-urlencoded"},
	{multipart, "multipart/form-data; boundary=part"}, {"{", "application/json"}, {"hello", "application/octet-stream"},
	{"%", "application/x-www-form-urlencoded"}, {"hello", "multipart/form-data"},
}

// headerValues are by a header's name in lower case.
var headerValues = map[string][]string{
	"authorization":     {"Bearer abc", basic(firstThing.person, password), "Bearer", "Bearer a b", "Other abc"},
	"accept":            {"application/json", "text/html", "image/png", "*/*"},
	"range":             {"bytes=0-1", "bytes=1-"},
	"origin":            {"https://example.com"},
	"user-agent":        {"Mozilla/5.0"},
	"x-forwarded-for":   {"192.0.2.1, 192.0.2.2"},
	"x-forwarded-proto": {"https"},
	"if-none-match":     {`"abc"`, "*"},
	"if-modified-since": {"Mon, 01 Jan 2001 00:00:00 GMT"},
}
