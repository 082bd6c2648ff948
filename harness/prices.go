package harness

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// price returns what a model costs, or nil if that is unknown.
func (c *Config) price(name string) (*models.Price, error) {
	listed, err := priceFile(c.PriceFile)
	e := c.locate(name, false)
	price := cmp.Or(c.Models[name].Price, c.Prices[name], c.Prices.Find(e.Model),
		listed[e.Vendor().Prefix+e.Model], listed.Find(e.Model), models.BuiltInPrices().Find(e.Model))
	for p := price; p != nil; p = p.Long {
		if min(p.Input, p.Output, *cmp.Or(p.Cached, &p.Input), *cmp.Or(p.CacheWrite, &p.Input), *cmp.Or(p.Reasoning, &p.Output)) < 0 {
			return nil, fmt.Errorf("the price of %s is negative", name)
		}
	}
	return price, err
}

// priceFiles keeps the files that have been read: each is megabytes, and every arm and judge asks.
var priceFiles sync.Map

func priceFile(path string) (models.Prices, error) {
	if path == "" {
		return nil, nil
	}
	version := path
	if info, err := os.Stat(path); err == nil {
		version = fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
	}
	load, _ := priceFiles.LoadOrStore(version, sync.OnceValues(func() (models.Prices, error) {
		text, err := source.ReadText(path)
		if err != nil {
			return nil, err
		}
		prices, err := models.ParseLiteLLM(text)
		if err != nil {
			return nil, source.AsProblem(path, err)
		}
		return prices, nil
	}))
	return load.(func() (models.Prices, error))()
}
