package explore

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var smallNumber = regexp.MustCompile(`\b\d{1,2}\b`)

// withEnough repeats a request that got an answer such as "The event has 1 teams, and needs 6". It first adds the
// difference, through the route that makes such things.
func (e *explorer) withEnough(r *route) (calls []*call) {
	const most, mostBefore, firstNumber = 12, 2, 11
	for _, t := range those(r.tried, func(t *tried) bool { return t.status() >= http.StatusBadRequest && !t.refused() && t.note == "" }) {
		var numbers []int
		for _, digits := range smallNumber.FindAllString(string(t.reply.Body), -1) {
			number, _ := strconv.Atoi(digits) // they are digits
			numbers = append(numbers, number)
		}
		if len(numbers) == 1 {
			numbers = append(numbers, 0)
		}
		makers := those(e.routes, func(maker *route) bool {
			return maker != r && maker.creates() && maker.plain.shape != nil && strings.Contains(string(t.reply.Body), " "+maker.noun+"s")
		})
		if len(numbers) != 2 || len(makers) == 0 || slices.Max(numbers) > most || len(t.after) > mostBefore {
			continue
		}
		calls = append(calls, t.vary("", func(v *call) {
			for i := range slices.Max(numbers) - slices.Min(numbers) {
				v.after = append(v.after, makers[0].plain.vary("", func(more *call) {
					more.edition, more.keeps = edition{fmt.Sprint("extra", i+1), fmt.Sprint("person", i+1), firstNumber + i}, nil
				}))
			}
		}))
	}
	// The larger the need, the more of the route's code it will run.
	slices.SortStableFunc(calls, func(a, b *call) int { return len(b.after) - len(a.after) })
	return atMost(2, calls)
}
