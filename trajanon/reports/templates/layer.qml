{% macro option(name, value) %}<Option type="QString" name="{{ name }}" value="{{ value }}"/>{% endmacro %}
{% macro defined(name, expression) %}<Option type="Map" name="{{ name }}"><Option type="bool" name="active" value="true"/>{{ option("expression", expression) }}<Option type="int" name="type" value="3"/></Option>{% endmacro %}
{% set share = '"count" / maximum("count")' %}
<qgis version="3.28.0" styleCategories="Symbology">
<renderer-v2 type="singleSymbol" enableorderby="{{ 1 if places else 0 }}">
<symbols><symbol name="0" type="{{ ("fill", "marker", "line")[places] }}" alpha="1">
<layer class="{{ ("SimpleFill", "SimpleMarker", "SimpleLine")[places] }}" enabled="1">
<Option type="Map">
{% if places == 0 %}
{{ option("style", "no") }}{{ option("outline_color", "70,85,95,60") }}{{ option("outline_width", "0.2") }}
{% elif places == 1 %}
{{ option("name", "semi_circle") }}{{ option("outline_style", "no") }}{{ option("color", "0,114,178,200") }}
{% else %}
{{ option("line_color", "0,114,178,150") }}{{ option("capstyle", "round") }}
{% endif %}
</Option>
<data_defined_properties><Option type="Map">{{ option("name", "") }}<Option type="Map" name="properties">
{% if places == 1 %}
{{ defined("size", "1 + 10 * sqrt(" ~ share ~ ")") }}
{{ defined("angle", "if(kind = 'start', 0, 180)") }}
{{ defined("fillColor", "if(kind = 'start', '0,114,178,200', '230,159,0,200')") }}
{% elif places == 2 %}
{% if has_directions %}
{{ defined("outlineWidth", "0.15 + 1.4 * " ~ share) }}
{{ defined("offset", "if(direction = 'forward', 1, -1) * (0.1 + 0.7 * " ~ share ~ ")") }}
{% else %}
{{ defined("outlineWidth", "0.1 + 2.4 * " ~ share) }}
{{ defined("offset", "0.1 + 1.2 * " ~ share) }}
{% endif %}
{% if has_speed %}
{{ defined("outlineColor", "if(speed_kmh is null, '150,150,150', ramp_color(create_ramp(map(0, '178,24,43', 0.5, '230,159,0', 1, '0,114,178')), scale_linear(speed_kmh, minimum(speed_kmh), 2 * median(speed_kmh) - minimum(speed_kmh) + 1, 0, 1)))") }}
{% endif %}
{% endif %}
</Option>{{ option("type", "collection") }}</Option></data_defined_properties>
</layer>
</symbol></symbols>
{% if places %}
<orderby><orderByClause asc="{{ places - 1 }}" nullsFirst="0">"count"</orderByClause></orderby>
{% endif %}
</renderer-v2>
</qgis>
