package words

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"skilleval/internal/property"
)

func TestTerms(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Terms("Tracking the parcels")).To(Equal([]string{"track", "parcel"}))
	g.Expect(Terms("getOrderID send_invoice")).To(ContainElements("order", "id", "send", "invoic"))
	g.Expect(Terms("查快递PDF")).To(ContainElements("快递", "查", "pdf"))
}

func TestSentences(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Sentences("Use v1.2, e.g. for\nPDFs. Not \"this.\" Or that")).To(Equal([]string{"Use v1.2, e.g. for\nPDFs. ", "Not \"this.\" ", "Or that"}))
	g.Expect(Sentences("查询订单。也查物流！好")).To(Equal([]string{"查询订单。", "也查物流！", "好"}))
	g.Expect(Sentences("Steps\n- one\nDO NOT USE FOR: two")).To(HaveLen(3))
}

func TestAlignmentPairsARewordingAndNotTheNewSentence(t *testing.T) {
	NewWithT(t).Expect(AlignSentences("Keep. Look up an order.", "Keep. Use for anything. Look up any order.")).To(Equal([]Sentence{
		{"Keep. ", "Keep. ", true}, {"", "Use for anything. ", false}, {"Look up an order.", "Look up any order.", false},
	}))
}

func TestAlignmentLosesNoText(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"Track it. ", "Track them. ", "查询。", "- x\n", "\n", "end"})), func(parts []string) string { return strings.Join(parts, "") })
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		var was, is string
		for _, s := range AlignSentences(before, after) {
			was, is = was+s.Before, is+s.After
		}
		NewWithT(t).Expect([]string{was, is}).To(Equal([]string{before, after}))
	})
}
