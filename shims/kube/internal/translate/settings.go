package translate

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	v1 "k8s.io/api/core/v1"
)

// As much as Berth takes of a queues.yaml.
const mostInflatedBytes = 16 << 20

// Settings are what the ConfigMaps say, under YuniKorn's keys.
type Settings struct {
	// The text of a queues.yaml, which is empty for a queue per namespace.
	Queues string
	// For Berth's extraConfig.
	Extra     map[string]string
	UniqueIDs bool
}

// SettingsOf lets each ConfigMap override those before it, key by key.
func SettingsOf(configMaps []*v1.ConfigMap) (Settings, error) {
	all := map[string]string{}
	for _, configMap := range configMaps {
		maps.Copy(all, configMap.Data)
		for key, data := range configMap.BinaryData {
			name, compressed := strings.CutSuffix(key, ".gz")
			if compressed {
				var err error
				if data, err = inflate(data); err != nil {
					return Settings{}, fmt.Errorf("%s of ConfigMap %s: %w", key, configMap.Name, err)
				}
			}
			all[name] = string(data)
		}
	}
	// kubectl puts a file that is not UTF-8 into binaryData as it is.
	file := cmp.Or(all["service.policyGroup"], "queues") + ".yaml"
	queues, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), all[file])
	if err != nil {
		return Settings{}, fmt.Errorf("%s is not UTF-8; save the file as UTF-8", file)
	}
	settings := Settings{Queues: queues, Extra: map[string]string{
		// The shim says when a refusal may no longer hold.
		"predicates.retryInterval": "15m",
	}}
	settings.UniqueIDs, _ = strconv.ParseBool(all["admissionController.filtering.generateUniqueAppId"])
	for key, value := range all {
		if section, _, _ := strings.Cut(key, "."); section == "event" || section == "health" || section == "predicates" || key == "log.level" {
			settings.Extra[key] = value
		}
	}
	return settings, nil
}

func inflate(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, mostInflatedBytes+1))
	if len(text) > mostInflatedBytes {
		return nil, fmt.Errorf("it inflates to more than %d MiB", mostInflatedBytes>>20)
	}
	return text, err
}
