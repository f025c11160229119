<?xml version="1.0" encoding="UTF-8"?>
<root>
  <treexml-model version="3" target="rent" algorithm="compact">
    <attribute name="discount" type="numeric" unit="%"/>
    <attribute name="size" type="nominal" ordered="true" monotone="up"><value>small</value><value>large</value></attribute>
    <attribute name="rent" type="numeric" unit="€"/>
  </treexml-model>
  <discount known="true">
    <discount le="0.1" counts="3" sd="20" mean="812.5">800</discount>
    <discount gt="0.1" counts="1" mean="-40" fixed="true">500</discount>
  </discount>
  <discount known="false">
    <size value="small" counts="6" sd="50">700</size>
    <size value="large" counts="2" sd="75" mean="1150">1100</size>
  </discount>
</root>
