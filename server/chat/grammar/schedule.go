package grammar

import (
	"slices"
	"strconv"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// All is the value of remove that takes every schedule away.
const All = "all"

var scheduleSchema = schema.Of[spec.Schedule]()

// Reschedule returns a pool's schedules as a Schedule command leaves them. It may both remove one and add one.
func (c Command) Reschedule(schedules []spec.Schedule) ([]spec.Schedule, error) {
	args, schedules := slices.Clone(c.Args), slices.Clone(schedules)
	remove := args.Take("remove")
	switch n, _ := strconv.Atoi(remove); {
	case len(args) == len(c.Args):
	case remove == All:
		schedules = nil
	case n < 1 || n > len(schedules):
		return nil, schema.Invalid("remove", "expected a schedule's number in /pool schedule %s, which lists %d",
			c.Target, len(schedules))
	default:
		schedules = slices.Delete(schedules, n-1, n)
	}
	if c.Reset {
		args = append(args, Arg{"reset", "true"})
	}
	if len(args) == 0 {
		return schedules, nil
	}
	for i, arg := range args {
		if arg.Key == "min" || arg.Key == "max" {
			args[i].Key = "autoscaling." + arg.Key
		}
	}
	var added spec.Schedule
	body, err := args.Body(scheduleSchema)
	if err == nil {
		_, err = schema.Reader{Schema: scheduleSchema}.Decode(body, &added)
	}
	return append(schedules, added), err
}
