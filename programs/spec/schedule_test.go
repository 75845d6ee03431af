package spec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"poolkeeper/programs/spec"
)

func utc(t *testing.T, text string) time.Time {
	parsed, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestFiringsAcrossDaylightSaving(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"the same local time on both sides", "0 20 * * *", "Europe/Paris", "2030-03-30 00:00",
			"03-30 19:00, 03-31 18:00, 04-01 18:00"},
		{"a skipped time fires as the clocks jump", "30 2 * * *", "Europe/Paris", "2030-03-30 00:00",
			"03-30 01:30, 03-31 01:00, 04-01 00:30"},
		{"and west of Greenwich", "30 2 * * *", "America/New_York", "2030-03-09 00:00",
			"03-09 07:30, 03-10 07:00, 03-11 06:30"},
		{"a repeated time fires once", "30 2 * * *", "Europe/Paris", "2030-10-26 00:00",
			"10-26 00:30, 10-27 00:30, 10-28 01:30"},
		{"not even when asked in the repeat", "30 2 * * *", "Europe/Paris", "2030-10-27 01:10",
			"10-28 01:30, 10-29 01:30, 10-30 01:30"},
		{"a skipped midnight", "0 0 * * SUN", "America/Santiago", "2030-08-31 00:00",
			"09-01 04:00, 09-08 04:00, 09-15 03:00"},
		{"a zone without its capitals", "30 2 * * *", "america/new_york", "2030-03-09 00:00",
			"03-09 07:30, 03-10 07:00, 03-11 06:30"},
		{"nor UTC's", "0 8 * * *", "utc", "2030-01-01 00:00", "01-01 08:00, 01-02 08:00, 01-03 08:00"},
		{"weekdays are local", " 0 8 * * mon ", "Pacific/Auckland", "2030-01-01 00:00",
			"01-06 19:00, 01-13 19:00, 01-20 19:00"},
	} {
		var got []string
		for at := utc(t, c.after); len(got) < 3; {
			at = spec.NextFiring([]spec.Schedule{{Cron: c.cron, TimeZone: c.zone}}, at).At
			got = append(got, at.Format("01-02 15:04"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

// Whatever the zone and the time, a daily schedule fires once on each local day of a year.
func TestADailyScheduleFiresOnceADay(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, name := range []string{"UTC", "Europe/London", "America/Los_Angeles", "America/Havana",
		"Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kathmandu"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for hour := range 5 {
			schedules := []spec.Schedule{{Cron: fmt.Sprintf("%d %d * * *", r.IntN(60), hour), TimeZone: name}}
			start := time.Date(2027+r.IntN(20), 1, 1, 0, 0, 0, 0, zone)
			at := start.Add(-time.Second)
			for day := 1; day <= 365; day++ {
				if at = spec.NextFiring(schedules, at).At; at.In(zone).YearDay() != day {
					t.Fatalf("%v: firing %d is at %s", schedules, day, at.In(zone))
				}
			}
			if last := spec.LastFiring(schedules, start, at.Add(time.Hour)); !last.At.Equal(at) {
				t.Errorf("%v: the last firing is at %s, want %s", schedules, last.At, at)
			}
		}
	}
}

func TestTheLastListedOfTwoFiringsWins(t *testing.T) {
	schedules := []spec.Schedule{
		{Cron: "0 8 * * *", TimeZone: "UTC", Reset: true}, {Cron: "0 8 * * SAT,SUN", TimeZone: "UTC", Size: new(0)},
	}
	friday := utc(t, "2030-01-04 12:00")
	for _, firing := range []*spec.Firing{
		spec.NextFiring(schedules, friday), spec.LastFiring(schedules, friday, friday.Add(48*time.Hour)),
	} {
		if firing.Schedule.Reset {
			t.Errorf("the weekend's firing at %s is the weekday's", firing.At)
		}
	}
}

func TestWeekdaysThatRunPastSaturday(t *testing.T) {
	const none = "no firing"
	for days, want := range map[string]string{
		"SAT-SUN": "Sat Sun", "sat-sun": "Sat Sun", "6-7": "Sat Sun", "6-0": "Sat Sun", "7": "Sun", "WED,7": "Wed Sun",
		"FRI-MON": "Mon Fri Sat Sun", "1-7/2": "Mon Wed Fri Sun", "7-2": "Mon Tue Sun",
		"SUN-SUN": "Sun", "4/2": "Thu Sat",
		"0-7": "Mon Tue Wed Thu Fri Sat Sun", "MON-SUN": "Mon Tue Wed Thu Fri Sat Sun",
		"8": none, "6-8": none, "6-7/0": none, "6-7/": none, "SAT-": none,
	} {
		schedules, monday := []spec.Schedule{{Cron: "0 20 * * " + days, TimeZone: "UTC"}}, utc(t, "2030-01-07 00:00")
		var fired []string
		next := spec.NextFiring(schedules, monday)
		if next == nil {
			fired = []string{none}
		}
		for ; next != nil && next.At.Before(monday.AddDate(0, 0, 7)); next = spec.NextFiring(schedules, next.At) {
			fired = append(fired, next.At.Format("Mon"))
		}
		if got := strings.Join(fired, " "); got != want {
			t.Errorf("%s: got %s, want %s", days, got, want)
		}
	}
}

// The search for the last firing agrees with going through them one by one.
func TestTheLastFiringIsTheLastOfTheNextOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		cron := []string{"*/7 * * * *", "30 2 * * *", "0 8,20 * * MON-FRI", "0 0 31 * *"}[r.IntN(4)]
		schedules := []spec.Schedule{{Cron: cron, TimeZone: "Europe/Paris"}}
		from := utc(t, "2030-03-25 00:00").Add(time.Duration(r.IntN(10*24*60)) * time.Minute)
		to := from.Add(time.Duration(r.IntN(3*24*60)) * time.Minute)
		var want, got time.Time
		next := spec.NextFiring(schedules, from.Add(-time.Second))
		for ; !next.At.After(to); next = spec.NextFiring(schedules, next.At) {
			want = next.At
		}
		if last := spec.LastFiring(schedules, from, to); last != nil {
			got = last.At
		}
		if !got.Equal(want) {
			t.Errorf("%s from %s to %s: got %s, want %s", cron, from, to, got, want)
		}
	}
}
