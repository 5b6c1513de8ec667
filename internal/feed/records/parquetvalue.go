package records

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// zoneless is how a time is written that names no zone, so that --timezone applies to it.
const zoneless = "2006-01-02T15:04:05.999999999"

// appendValue appends a value as JSON. It fails only for bytes that are not UTF-8.
func appendValue(dst []byte, value parquet.Value, logical *format.LogicalType) ([]byte, error) {
	if value.IsNull() {
		return append(dst, "null"...), nil
	}
	if logical != nil {
		if text := logicalText(value, logical); text != "" {
			return jsontext.AppendQuote(dst, text)
		}
	}
	switch value.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, value.Boolean()), nil
	case parquet.Int32:
		return strconv.AppendInt(dst, int64(value.Int32()), 10), nil
	case parquet.Int64:
		return strconv.AppendInt(dst, value.Int64(), 10), nil
	case parquet.Int96: // Spark's and Hive's time: nanoseconds, and then a Julian day.
		const dayOf1970 = 2440588
		words := value.Int96()
		at := time.Unix((int64(words[2])-dayOf1970)*24*60*60, int64(words[1])<<32|int64(words[0]))
		return jsontext.AppendQuote(dst, at.UTC().Format(time.RFC3339Nano))
	case parquet.Float:
		return appendFloat(dst, float64(value.Float()), 32), nil
	case parquet.Double:
		return appendFloat(dst, value.Double(), 64), nil
	}
	return jsontext.AppendQuote(dst, value.ByteArray())
}

func appendFloat(dst []byte, number float64, bits int) []byte {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return append(dst, "null"...) // Data frames mark a missing value so.
	}
	return strconv.AppendFloat(dst, number, 'f', -1, bits)
}

// logicalText returns a value whose column gives its bits another meaning, or else "".
func logicalText(value parquet.Value, logical *format.LogicalType) string {
	switch kind := logical.Value.(type) {
	case *format.DateType:
		return time.Unix(int64(value.Int32())*24*60*60, 0).UTC().Format(time.DateOnly)
	case *format.TimestampType:
		unit := int64(kind.Unit.Value.Duration())
		perSecond := int64(time.Second) / unit
		at := time.Unix(value.Int64()/perSecond, value.Int64()%perSecond*unit).UTC()
		if kind.IsAdjustedToUTC {
			return at.Format(time.RFC3339Nano)
		}
		return at.Format(zoneless)
	case *format.UUIDType:
		b := value.ByteArray()
		return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	case *format.IntType:
		if !kind.IsSigned && value.Kind() == parquet.Int32 {
			return strconv.FormatUint(uint64(value.Uint32()), 10)
		} else if !kind.IsSigned {
			return strconv.FormatUint(value.Uint64(), 10)
		}
	case *format.DecimalType:
		return decimalText(value, int(min(max(kind.Scale, 0), 100)))
	}
	return ""
}

func decimalText(value parquet.Value, scale int) string {
	digits := new(big.Int)
	switch value.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(value.Int32()))
	case parquet.Int64:
		digits.SetInt64(value.Int64())
	default: // Big-endian two's complement.
		b := value.ByteArray()
		if digits.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	return new(big.Rat).SetFrac(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
