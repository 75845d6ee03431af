package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

var cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

// weekdays are numbered from 0, and a crontab also takes 7 for Sunday.
var weekdays = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}

// parseCron reads a crontab's five fields as times in UTC.
func parseCron(text string) (cron.Schedule, error) {
	const weekdayField = 4
	fields := strings.Fields(text)
	if len(fields) > weekdayField {
		ranges := strings.Split(fields[weekdayField], ",")
		for i := range ranges {
			ranges[i] = listWeekdays(ranges[i])
		}
		fields[weekdayField] = strings.Join(ranges, ",")
	}
	return cronParser.Parse("TZ=UTC " + strings.Join(fields, " "))
}

// listWeekdays spells out a range that runs past Saturday, which the parser cannot read.
// It leaves any other range, and any mistake, to the parser.
func listWeekdays(text string) string {
	days, every, stepped := strings.Cut(text, "/")
	from, to, isRange := strings.Cut(days, "-")
	if !isRange {
		to = from
	}
	first, last := weekday(from), weekday(to)
	step, err := strconv.Atoi(cmp.Or(every, "1"))
	badStep := err != nil || step < 1 || stepped && every == ""
	if first < 0 || last < 0 || badStep {
		return text
	}
	if last < first {
		last += len(weekdays)
	}
	if last < len(weekdays) {
		return text
	}
	var listed []string
	for day := first; day <= last; day += min(step, len(weekdays)+1) {
		listed = append(listed, weekdays[day%len(weekdays)])
	}
	return strings.Join(listed, ",")
}

// weekday is -1 for anything but a day's name or number.
func weekday(text string) int {
	if number, err := strconv.Atoi(text); err == nil && number <= len(weekdays) {
		return number
	}
	return slices.Index(weekdays, strings.ToUpper(text))
}
