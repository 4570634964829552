{{/* Crontabs travel between these templates as base64, the only form in which Helm leaves every byte alone. */}}

{{/*
Adds the files under .node to .into. `--set-file crontabs.app.cron=FILE` nests at each dot, so nested keys are joined
with dots again.
*/}}
{{- define "conductor.gather" -}}
{{- range $key, $value := .node -}}
  {{- $path := print $.prefix $key -}}
  {{- if kindIs "map" $value -}}
    {{- include "conductor.gather" (dict "node" $value "prefix" (print $path ".") "into" $.into "encoded" $.encoded) -}}
  {{- else if kindIs "string" $value -}}
    {{- if not (regexMatch `^[^./\x00-\x1f][^/\x00-\x1f]*(/[^./\x00-\x1f][^/\x00-\x1f]*)*$` $path) -}}
      {{- fail (printf "crontab %q: the path must be relative, and no part of it may start with a dot" $path) -}}
    {{- else if hasKey $.into $path -}}
      {{- fail (printf "crontab %q is given twice" $path) -}}
    {{- else if $.encoded -}}
      {{- $_ := set $.into $path (nospace $value) -}}
      {{- if ne (nospace $value) (nospace $value | b64dec | b64enc) -}}
        {{- fail (printf "crontabsBase64: %q is not base64" $path) -}}
      {{- end -}}
    {{- else if contains "\uFFFD" $value -}}
      {{- fail (printf "crontab %q has lost bytes that were not UTF-8, as happens with --reuse-values: give it again with --set-file, or put it in crontabsBase64" $path) -}}
    {{- else -}}
      {{- $_ := set $.into $path (b64enc $value) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* JSON: the ConfigMap's name, its files as key: base64, and the volume's items if any key is not its file's path. */}}
{{- define "conductor.crontabs" -}}
{{- $byPath := dict -}}
{{- include "conductor.gather" (dict "node" .Values.crontabs "prefix" "" "into" $byPath "encoded" false) -}}
{{- include "conductor.gather" (dict "node" .Values.crontabsBase64 "prefix" "" "into" $byPath "encoded" true) -}}
{{- if and $byPath .Values.existingConfigMap -}}
  {{- fail "set crontabs or existingConfigMap, not both" -}}
{{- end -}}
{{- if and (or $byPath .Values.existingConfigMap) (not .Values.timezone) -}}
  {{- fail "timezone is required with crontabs, since a pod's UTC would move every job: add --set timezone=Europe/Berlin, or whatever `timedatectl` shows on the old machine" -}}
{{- end -}}

{{- $files := dict -}}
{{- $items := list -}}
{{- $renamed := false -}}
{{- $bytes := 0 -}}
{{- range $path, $content := $byPath -}}
  {{- $key := regexReplaceAll `[^-._a-zA-Z0-9]` $path "_" | trunc 200 -}}
  {{- if ne $key $path -}}
    {{- $key = print $key "-" (sha256sum $path | trunc 8) -}}
    {{- $renamed = true -}}
  {{- end -}}
  {{- $_ := set $files $key $content -}}
  {{- $items = append $items (dict "key" $key "path" $path) -}}
  {{- $bytes = add $bytes (b64dec $content | len) -}}
{{- end -}}
{{- if gt $bytes 1048576 -}}
  {{- fail (printf "the crontabs take %d bytes, and a ConfigMap holds 1048576" $bytes) -}}
{{- end -}}

{{- $name := .Values.existingConfigMap | default (print (include "conductor.name" .) "-crontabs") -}}
{{- if $renamed -}}
  {{- /* A pod's items are fixed. With a new ConfigMap for each set of paths, an old pod never sees half a change. */ -}}
  {{- dict "name" (print $name "-" (toJson $items | sha256sum | trunc 8)) "files" $files "items" $items | toJson -}}
{{- else -}}
  {{- dict "name" $name "files" $files | toJson -}}
{{- end -}}
{{- end }}
