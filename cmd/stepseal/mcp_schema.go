package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// listPlainSchemas lists the tools with the subset of JSON Schema that every provider takes. Harnesses pass a
// schema on as it is, and a provider that dislikes it refuses the whole request. Calls are still validated against
// the full schema, so a list may be null.
func listPlainSchemas(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		list, isList := result.(*mcp.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		for i, tool := range list.Tools {
			encoded, err := json.Marshal(tool.InputSchema)
			if err != nil {
				return nil, err
			}
			var schema jsonschema.Schema
			if err := json.Unmarshal(encoded, &schema); err != nil {
				return nil, err
			}
			listed := *tool
			listed.InputSchema = plainSchema(&schema)
			list.Tools[i] = &listed
		}
		return list, nil
	}
}

// plainSchema keeps one type for each value, and only the keywords that describe its shape.
func plainSchema(full *jsonschema.Schema) *jsonschema.Schema {
	plain := &jsonschema.Schema{Type: full.Type, Description: full.Description, Required: full.Required}
	if i := slices.IndexFunc(full.Types, func(name string) bool { return name != "null" }); i >= 0 {
		plain.Type = full.Types[i]
	}
	if full.Items != nil {
		plain.Items = plainSchema(full.Items)
	}
	if plain.Type == "object" {
		// OpenAI refuses an object that has no list of properties, even an empty one.
		plain.Properties = map[string]*jsonschema.Schema{}
	}
	for name, property := range full.Properties {
		plain.Properties[name] = plainSchema(property)
	}
	return plain
}
