package api_test

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"historyd/internal/server/api"
)

// schemas turns the types of answers into named schemas.
type schemas struct {
	named    openapi3.Schemas
	closed   bool // no field may be there that the type lacks
	optional bool // any field may be missing
}

func (s schemas) of(t reflect.Type) *openapi3.SchemaRef {
	var schema *openapi3.Schema
	switch t.Kind() {
	case reflect.Pointer:
		return s.of(t.Elem())
	case reflect.Struct:
		return s.object(t)
	case reflect.Func: // an api.List
		return s.of(reflect.SliceOf(t.In(0).In(0)))
	case reflect.Slice:
		schema = openapi3.NewArraySchema()
		schema.Items = s.of(t.Elem())
	case reflect.Map:
		schema = openapi3.NewObjectSchema()
		schema.AdditionalProperties.Schema = s.of(t.Elem())
	case reflect.String:
		schema = openapi3.NewStringSchema()
	case reflect.Bool:
		schema = openapi3.NewBoolSchema()
	case reflect.Float64:
		schema = openapi3.NewFloat64Schema()
	case reflect.Int, reflect.Int64:
		if schema = openapi3.NewInt64Schema(); t == reflect.TypeFor[api.Double]() {
			schema = openapi3.NewFloat64Schema()
		}
	default:
		panic("no schema for " + t.String())
	}
	return schema.NewRef()
}

func (s schemas) object(t reflect.Type) *openapi3.SchemaRef {
	schema := openapi3.NewObjectSchema()
	if s.closed {
		schema.WithoutAdditionalProperties()
	}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		name, omitted, _ := strings.Cut(field.Tag.Get("json"), ",")
		name = cmp.Or(name, field.Name)
		property := s.of(field.Type)
		if field.Type == reflect.TypeFor[*int64]() && omitted == "" {
			property.Value.Nullable = true
		}
		schema.WithPropertyRef(name, property)
		if omitted == "" && !s.optional {
			schema.Required = append(schema.Required, name)
		}
	}
	name, argument, _ := strings.Cut(t.Name(), "[")
	if name == "" {
		return schema.NewRef()
	}
	if strings.HasPrefix(argument, "[]") {
		name += "Quantiles"
	}
	s.named[name] = schema.NewRef()
	return openapi3.NewSchemaRef("#/components/schemas/"+name, schema)
}
