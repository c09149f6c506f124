package origin

import "testing"

func TestBytesFollowTheirOffset(t *testing.T) {
	for _, offset := range []int64{0, 1, 250, 251, MaxBody - 50000} {
		got := make([]byte, 50000)
		if _, err := Bytes(MaxBody).ReadAt(got, offset); err != nil {
			t.Fatal(err)
		}
		for i, b := range got {
			if at := offset + int64(i); b != byte(at%251) {
				t.Fatalf("the byte at %d is %d", at, b)
			}
		}
	}
}
