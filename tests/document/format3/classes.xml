<?xml version="1.0" encoding="UTF-8"?>
<root>
  <treexml-model version="3" relation="loans" target="status" algorithm="compact" positive="bad">
    <attribute name="arrears" type="nominal"><value>rent</value><value>tax</value></attribute>
    <attribute name="region" type="nominal"><value>north</value><value>south</value><value>far east</value><value>west</value></attribute>
    <attribute name="income" type="numeric" unit="$" monotone="down"/>
    <attribute name="status" type="nominal"><value>good</value><value>bad</value></attribute>
  </treexml-model>
  <arrears known="true" note="Policy 4.2" counts="6 4" fixed="true">bad</arrears>
  <arrears known="false">
    <region value="south" counts="27 3" fixed="true">bad</region>
    <region in="west  north far_x0020_east">
      <income le="2500" counts="2 3">bad</income>
      <income gt="2500" missing="true" counts="5 0" p="0.9 0.1">good</income>
    </region>
  </arrears>
</root>
