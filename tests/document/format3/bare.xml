<?xml version="1.0" encoding="UTF-8"?>
<root>
  <pet known="true" fixed="true">yes</pet>
  <pet known="false">
    <age known="true">
      <age lt="21">yes</age>
      <age ge="21">no</age>
    </age>
    <age known="false">no</age>
  </pet>
</root>
