<?xml version="1.0" encoding="UTF-8"?>
<root>
  <treexml-model version="1" relation="picnics" target="go out" algorithm="c45" min-leaf="2" max-depth="5" confidence="0.25" prune="true">
    <attribute name="remark" type="string"/>
    <attribute name="天气" type="nominal"><value>sunny</value><value>light rain</value><value>storm</value><value>&lt;fog&gt;</value></attribute>
    <attribute name="2nd ℃" type="numeric"/>
    <attribute name="root" type="date"/>
    <attribute name="go out" type="nominal"><value>yes</value><value>no</value></attribute>
  </treexml-model>
  <天气 in="sunny light_x0020_rain">
    <_x0032_nd_x0020__x2103_ le="-0.0000001" counts="0.5 1.5">no</_x0032_nd_x0020__x2103_>
    <_x0032_nd_x0020__x2103_ gt="-0.0000001">
      <_x0072_oot le="2024-02-29T12:00:00Z" counts="6 0">yes</_x0072_oot>
      <_x0072_oot gt="2024-02-29T12:00:00Z" counts="0 0">yes</_x0072_oot>
    </_x0032_nd_x0020__x2103_>
  </天气>
  <天气 value="storm">no</天气>
  <天气 value="&lt;fog&gt;" counts="0.5 0.5">yes</天气>
</root>
