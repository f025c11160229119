<?xml version="1.0" encoding="UTF-8"?>
<root counts="1 3">
  <treexml-model version="1" target="class" algorithm="id3">
    <attribute name="x" type="numeric"/>
    <attribute name="class" type="nominal"><value>a</value><value>b</value></attribute>
  </treexml-model>
  b
</root>
