package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func check(t *testing.T, got []byte, want string) {
	if string(got) != want {
		t.Helper()
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestIntegers(t *testing.T) {
	r := seeded()
	values := []uint64{0, math.MaxUint64, 1 << 63}
	for power := uint64(1); power < 1e19; power *= 10 {
		values = append(values, power-1, power, -power)
	}
	for i := range uint64(10000) {
		values = append(values, r.Uint64()>>r.IntN(64), i*10000, i*10000+9999, i)
	}
	for _, v := range values {
		check(t, Uint([]byte("x"), v), "x"+strconv.FormatUint(v, 10))
		check(t, Int(nil, int64(v)), strconv.FormatInt(int64(v), 10))
		text, ends := make([]byte, 16), make([]int32, 2)
		if ok := SmallInts(text, ends, []int64{7, int64(v)}); ok != (v < 1e8) {
			t.Fatalf("SmallInts of %d: got %t", v, ok)
		} else if ok {
			check(t, text[ends[0]:ends[1]], strconv.FormatUint(v, 10))
		}
	}
}

func TestFloats(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "2.0": 2, "-12.5": -12.5, "0.000001": 1e-6, "1e-07": 1e-7, "1e+21": 1e21,
		"100000000000000000000.0": 1e20, "99999999.999999": 99999999.999999, "0.30000000000000004": 0.30000000000000004,
		"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1), "5e-324": 5e-324,
	} {
		check(t, Float64(nil, f), want)
	}
	check(t, Float32(nil, 0.1), "0.1")
	check(t, Float32(nil, 16777216), "16777216.0")
	for exponent := -30; exponent < 60; exponent++ {
		power := math.Ldexp(1, exponent)
		for _, f := range []float64{power, math.Nextafter(power, 0), math.Nextafter(power, 2*power)} {
			check(t, Float64(nil, f), string(appendFloat(nil, f, 64)))
		}
	}
	r := seeded()
	for range 50000 {
		short := float64(r.Int64()>>r.IntN(63)) / math.Pow10(r.IntN(12))
		fewBits := math.Ldexp(float64(r.Int64()>>(10+r.IntN(53))), -r.IntN(70)) // where ties are
		for _, f := range []float64{short, -short, math.Nextafter(short, 0), fewBits, math.Float64frombits(r.Uint64())} {
			text := Float64(nil, f)
			check(t, text, string(appendFloat(nil, f, 64)))
			if back, err := strconv.ParseFloat(string(text), 64); err != nil || back != f && !math.IsNaN(f) {
				t.Fatalf("%v reads back from %s as %v, %v", f, text, back, err)
			}
		}
	}
}

func TestDecimals(t *testing.T) {
	r := seeded()
	for range 5000 {
		hi, lo, scale := int64(r.Uint64())>>r.IntN(100), r.Uint64()>>r.IntN(65), r.IntN(39)
		if r.IntN(4) == 0 {
			lo = ^lo
		}
		n := new(big.Int).Lsh(big.NewInt(hi), 64)
		n.Add(n, new(big.Int).SetUint64(lo))
		want := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
		check(t, Decimal(nil, hi, lo, scale), want.FloatString(scale))
	}
}

func TestDatesAndTimes(t *testing.T) {
	for days := int64(-719528); days < 2932897; days += 29 {
		check(t, Date(nil, days), time.Unix(days*secondsPerDay, 0).UTC().Format(time.DateOnly))
	}
	check(t, Date(nil, 2932897), "+10000-01-01")
	check(t, Date(nil, -719529), "-0001-12-31")
	for seconds := range int64(secondsPerDay) {
		nanos := seconds*1e9 + seconds%3*int64(math.Pow10(int(seconds%11%9)))
		check(t, Time(nil, nanos), time.Unix(0, nanos).UTC().Format("15:04:05.999999999"))
	}
	check(t, Time(nil, secondsPerDay*1e9), "24:00:00")
	check(t, Duration(nil, -90e9), "-1m30s")
	check(t, UUID(nil, [16]byte{0xAB, 4: 1, 6: 2, 8: 3, 15: 0xFF}), "ab000000-0100-0200-0300-0000000000ff")
}

func TestTimestamps(t *testing.T) {
	r := seeded()
	for _, name := range []string{"", "UTC", "Europe/London", "America/St_Johns", "Asia/Kathmandu"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for scale := uint8(0); scale <= 9; scale += 3 {
			timestamps, layout := NewTimestamps(scale, zone), time.RFC3339Nano
			if name == "" {
				timestamps, layout = NewTimestamps(scale, nil), "2006-01-02T15:04:05.999999999"
			}
			tick, nanos := int64(math.Pow10(9-int(scale))), int64(0)
			for i := range 10000 {
				if nanos += r.Int64N(10*3600e9) - 2*3600e9; i%2000 == 0 { // walk over changes of offset, both ways
					nanos = r.Int64N(8e18) - 4e18
				}
				at := time.Unix(0, nanos/tick*tick).In(zone)
				if _, offset := at.Zone(); offset%60 != 0 {
					at = at.UTC()
				}
				check(t, timestamps.Append(nil, nanos/tick), at.Format(layout))
			}
		}
	}
	far := NewTimestamps(0, time.UTC)
	check(t, far.Append(nil, math.MaxInt64), "+292277026596-12-04T15:30:07Z")
	check(t, far.Append(nil, math.MinInt64), "-292277022657-01-27T08:29:52Z")
}
