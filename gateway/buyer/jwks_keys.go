package buyer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/tidwall/gjson"
)

const (
	maxKeySet       = 1 << 20 // bytes
	maxSkippedNamed = 8
)

// fetchKeys returns the keys that can verify a JWT, and a line on each of the first few that it could not read.
func fetchKeys(ctx context.Context, address string) (keys keyfunc.Keyfunc, skipped []string, err error) {
	listed, err := fetchKeyList(ctx, address)
	if err != nil {
		return nil, nil, err
	}
	storage, readable := jwkset.NewMemoryStorage(), 0
	for _, text := range listed {
		key, err := jwkset.NewJWKFromRawJSON(text, jwkset.JWKMarshalOptions{Private: true}, jwkset.JWKValidateOptions{})
		if err != nil {
			if len(skipped) < maxSkippedNamed {
				skipped = append(skipped, fmt.Sprintf("kid %.64q: %.300s", gjson.GetBytes(text, "kid").String(), err))
			}
			continue
		}
		readable++
		// A key is found by its id alone, so one that signs nothing would hide a later one with the same id.
		if about := key.Marshal(); about.USE == jwkset.UseEnc || about.KTY == jwkset.KtyOct {
			continue
		}
		if err := storage.KeyWrite(ctx, key); err != nil {
			return nil, skipped, err
		}
	}
	if readable == 0 {
		return nil, skipped, errors.New("the reply lists no key that can be read")
	}
	keys, err = keyfunc.New(keyfunc.Options{Storage: storage})
	return keys, skipped, err
}

func fetchKeyList(ctx context.Context, address string) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// Fetches are minutes apart, so no connection is kept.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the reply has the status %d", response.StatusCode)
	}
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxKeySet)).Decode(&set); err != nil {
		return nil, fmt.Errorf("the reply is not a key set in JSON of up to %d MiB: %w", maxKeySet>>20, err)
	}
	return set.Keys, nil
}
