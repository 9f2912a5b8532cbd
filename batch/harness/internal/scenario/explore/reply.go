package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// A test of many steps that take longer would not be run.
const slowMillis = 1500

// tried is a call and its reply.
type tried struct {
	*call
	reply  scenario.Reply
	astray bool // another route has answered it
	turned bool // middleware has redirected it, perhaps to a login
	novel  bool // it was the first of its route to run some code, or to get its status
}

// statusOf is a reply's status as HTTP would give it, or 0 if there was none.
func statusOf(method string, reply scenario.Reply) int {
	switch {
	case reply.Failure != "" || reply.Ended && method != scenario.Exit:
		return 0
	case method == scenario.GRPC:
		return cmp.Or(map[int]int{0: 200, 5: 404, 7: 403, 12: 501, 13: 500, 14: 503, 16: 401}[reply.Status], 400)
	case method == scenario.Mint, method == scenario.SQL, method == scenario.Exit:
		return map[bool]int{true: http.StatusOK, false: reply.Status}[method != scenario.Mint || reply.Status == 0]
	}
	return reply.Status
}

func (t *tried) status() int { return statusOf(t.method, t.reply) }

var (
	loginPage    = regexp.MustCompile(`(?i)(log|sign)[-_]?in`)
	lacksLicence = regexp.MustCompile(`(?i)permission|privilege|forbidden`)
)

// refuses reports whether a reply turns the caller away. One that has signed a user up may lead to the login too.
func refuses(method string, reply scenario.Reply) bool {
	status := statusOf(method, reply)
	return status == http.StatusUnauthorized || status == http.StatusForbidden ||
		status == http.StatusBadRequest && lacksLicence.Match(reply.Body) ||
		status/100 == 3 && loginPage.MatchString(reply.Headers["Location"]) && !reply.Changed
}

func succeeds(method string, reply scenario.Reply) bool {
	status := statusOf(method, reply)
	return status > 0 && status < http.StatusBadRequest && !refuses(method, reply) && !reply.Rejected
}

func (t *tried) refused() bool   { return refuses(t.method, t.reply) }
func (t *tried) succeeded() bool { return !t.astray && !t.turned && succeeds(t.method, t.reply) }

var lackingSetUp = regexp.MustCompile(`(?i)connection refused|dial (tcp|unix)|no such (host|file|table|column)|` +
	`network is unreachable|read-only file system|permission denied|executable file not found|` +
	`(relation|column|database|role|function) \S+ does not exist|unknown time zone|not configured|pattern matches no files|` +
	`ImproperlyConfigured|No module named|Template(NotFound|DoesNotExist)|outside of \w+ context|no provided config|Connect(ion)?Error`)

// A service may say so in a response that succeeds, too.
var unconfigured = regexp.MustCompile(`(?i:not configured)|[A-Z]+_[A-Z_]+\W+(is |are )?(not set|missing)`)

// lacked reports whether a reply may be the sandbox's doing, or that of the way in which the service was started.
func lacked(reply scenario.Reply) bool {
	failed := reply.Status >= http.StatusInternalServerError
	return reply.Outside || lackingSetUp.MatchString(reply.Log) || failed && lackingSetUp.Match(reply.Body) ||
		len(reply.Facts) > 0 && !reply.Page && unconfigured.Match(reply.Body)
}

// isFault reports whether a reply is one that no request should get. A service may mean 501 and 503, and a status that
// the request asks for.
func isFault(step scenario.Step, reply scenario.Reply) bool {
	status := statusOf(step.Method, reply)
	meant := status == http.StatusNotImplemented || status == http.StatusServiceUnavailable || asksFor(step, status)
	return reply.Panic != "" || status == 0 && !reply.Late || status >= http.StatusInternalServerError && !meant
}

// asksFor reports whether a request names a status, as a part of its path or under a name that says so.
func asksFor(step scenario.Step, status int) bool {
	asks, _ := regexp.MatchString(fmt.Sprintf(`(?i)(/|(status|code)\w*\W+)%d\b`, status), step.Path+" "+step.Body)
	return asks
}

// pinnable reports whether a test may expect a reply.
func pinnable(step scenario.Step, reply scenario.Reply) bool {
	status := statusOf(step.Method, reply)
	limited := status == http.StatusTooManyRequests && !asksFor(step, status) // that depends on the clock
	return status != 0 && !limited && !isFault(step, reply) && !lacked(reply) && reply.Millis < slowMillis
}

func (t *tried) pinnable() bool { return !t.astray && !t.byLuck() && pinnable(t.step(), t.reply) }

func (t *tried) byLuck() bool { return t.route.erratic && t.reply.Chance }

// decode gives objects and lists alone.
func decode(body []byte) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(string(body)))
	decoder.UseNumber()
	if !json.Valid(body) || decoder.Decode(&value) != nil {
		return nil, false
	}
	switch value.(type) {
	case map[string]any, []any:
		return value, true
	}
	return nil, false
}

// A leaf is a value in JSON that has no parts, or with the name "#" the length of a list.
type leaf struct {
	path, name string
	value      any
}

func leavesOf(value any, path, name string) (leaves []leaf) {
	switch value := value.(type) {
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		if path != "" && len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return strings.Trim(key, "0123456789") != "" }) {
			return []leaf{{path, name, value}} // in a path its keys would look like places in a list
		}
		for _, key := range keys {
			if !strings.Contains(key, ".") && key != "" { // a path could not name it
				leaves = append(leaves, leavesOf(value[key], joinPath(path, key), key)...)
			}
		}
		// Fields at the top say most.
		slices.SortStableFunc(leaves, func(a, b leaf) int { return strings.Count(a.path, ".") - strings.Count(b.path, ".") })
	case []any:
		leaves = []leaf{{joinPath(path, "#"), "#", len(value)}}
		for i, item := range value {
			leaves = append(leaves, leavesOf(item, joinPath(path, strconv.Itoa(i)), name)...)
		}
	default:
		leaves = []leaf{{path, name, value}}
	}
	return leaves
}

func leavesIn(body []byte) []leaf {
	if value, isJSON := decode(body); isJSON {
		return leavesOf(value, "", "")
	}
	return nil
}
