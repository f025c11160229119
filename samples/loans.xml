<?xml version="1.0" encoding="UTF-8"?>
<root>
  <treexml-model version="2" relation="loans" target="decision" algorithm="c45" min-leaf="2" confidence="0.25" prune="true">
    <attribute name="age" type="numeric" quantiles="18 31 45 58 69" frequencies="24 237 246 241 220" unknown="32"/>
    <attribute name="monthly income" type="numeric" quantiles="900 1500 3000 4000 7000" frequencies="43 266 278 122 262" unknown="29"/>
    <attribute name="debt ratio" type="numeric" quantiles="0 0.17 0.37 0.54 0.8" frequencies="6 246 254 245 227" unknown="22"/>
    <attribute name="employment" type="nominal" frequencies="407 220 176 164" unknown="33"><value>salaried</value><value>self-employed</value><value>student</value><value>unemployed</value></attribute>
    <attribute name="housing" type="nominal" frequencies="501 256 208" unknown="35"><value>own</value><value>rent</value><value>with family</value></attribute>
    <attribute name="late payments" type="nominal" frequencies="464 270 215" unknown="51"><value>none</value><value>some</value><value>many</value></attribute>
    <attribute name="applied" type="date" quantiles="2022-11-04T00:00:00Z 2023-05-23T00:00:00Z 2023-12-09T00:00:00Z 2024-06-26T00:00:00Z 2025-01-12T00:00:00Z" frequencies="0 191 273 266 230" unknown="40"/>
    <attribute name="decision" type="nominal"><value>approve</value><value>review</value><value>decline</value></attribute>
  </treexml-model>
  <late_x0020_payments value="none">
    <debt_x0020_ratio le="0.45">
      <employment value="salaried" counts="125.4200643 7.850129443 1.466807165">approve</employment>
      <employment value="self-employed">
        <monthly_x0020_income le="2450">
          <housing value="own" counts="19.31267302 2.208810817 0">approve</housing>
          <housing value="rent">
            <applied le="2023-05-23T00:00:00Z" counts="4 0.3680985292 0">approve</applied>
            <applied gt="2023-05-23T00:00:00Z" counts="4.292134456 6.86899847 0">review</applied>
          </housing>
          <housing value="with family">
            <debt_x0020_ratio le="0.32">
              <debt_x0020_ratio le="0.11">
                <age le="33" counts="0 2 0">review</age>
                <age gt="33" counts="3 0 0">approve</age>
              </debt_x0020_ratio>
              <debt_x0020_ratio gt="0.11" counts="0 4.263615057 0">review</debt_x0020_ratio>
            </debt_x0020_ratio>
            <debt_x0020_ratio gt="0.32" counts="4 0 0">approve</debt_x0020_ratio>
          </housing>
        </monthly_x0020_income>
        <monthly_x0020_income gt="2450" counts="43.44276429 0.292134456 0">approve</monthly_x0020_income>
      </employment>
      <employment value="student">
        <monthly_x0020_income le="2900">
          <housing value="own">
            <age le="30" counts="0 3.381899193 0">review</age>
            <age gt="30" counts="6.884670705 0.6426501984 0">approve</age>
          </housing>
          <housing value="rent" counts="1.730956228 9.548577234 0">review</housing>
          <housing value="with family" counts="0.1537144766 6.22323805 0">review</housing>
        </monthly_x0020_income>
        <monthly_x0020_income gt="2900" counts="18.64188117 1.790032716 0.4889357218">approve</monthly_x0020_income>
      </employment>
      <employment value="unemployed">
        <monthly_x0020_income le="2560">
          <applied le="2024-06-13T00:00:00Z">
            <housing value="own" counts="0.2259175166 8.624568521 2">review</housing>
            <housing value="rent">
              <age le="30" counts="0 2 0">review</age>
              <age gt="30" counts="0 1 3">decline</age>
            </housing>
            <housing value="with family" counts="0 0.6716461825 2">decline</housing>
          </applied>
          <applied gt="2024-06-13T00:00:00Z" counts="0.1809808815 0.1356327994 9.488935722">decline</applied>
        </monthly_x0020_income>
        <monthly_x0020_income gt="2560" counts="2.406898398 11.44185806 0.4889357218">review</monthly_x0020_income>
      </employment>
    </debt_x0020_ratio>
    <debt_x0020_ratio gt="0.45">
      <employment value="salaried">
        <monthly_x0020_income le="2450" counts="6.683106408 31.35059844 2.939326477">review</monthly_x0020_income>
        <monthly_x0020_income gt="2450">
          <applied le="2024-04-29T00:00:00Z" counts="17.73225068 2.977871444 0.2202121289">approve</applied>
          <applied gt="2024-04-29T00:00:00Z" counts="4.38873699 8.433119866 0.4889357218">review</applied>
        </monthly_x0020_income>
      </employment>
      <employment value="self-employed">
        <housing value="own" counts="3.737300163 7.977871444 4.488935722">review</housing>
        <housing value="rent" counts="1.539426684 5.341553204 1.074618856">review</housing>
        <housing value="with family">
          <monthly_x0020_income le="3220" counts="0 0 4.686809202">decline</monthly_x0020_income>
          <monthly_x0020_income gt="3220">
            <monthly_x0020_income le="5890" counts="2.19787348 0 0">approve</monthly_x0020_income>
            <monthly_x0020_income gt="5890" counts="0 2 0">review</monthly_x0020_income>
          </monthly_x0020_income>
        </housing>
      </employment>
      <employment value="student">
        <monthly_x0020_income le="2520" counts="0 0.475409528 14.67982639">decline</monthly_x0020_income>
        <monthly_x0020_income gt="2520">
          <applied le="2024-10-20T00:00:00Z">
            <age le="62" counts="0.763562655 9.248463634 0.09333326447">review</age>
            <age gt="62" counts="2 0 0">approve</age>
          </applied>
          <applied gt="2024-10-20T00:00:00Z" counts="0 1.617680042 3">decline</applied>
        </monthly_x0020_income>
      </employment>
      <employment value="unemployed" counts="0.6433804063 1 25.21735946">decline</employment>
    </debt_x0020_ratio>
  </late_x0020_payments>
  <late_x0020_payments value="some">
    <debt_x0020_ratio le="0.45">
      <employment value="salaried">
        <monthly_x0020_income le="1450" counts="3.640299382 19.07831729 1.853530032">review</monthly_x0020_income>
        <monthly_x0020_income gt="1450" counts="36.37350258 10.19321021 0">approve</monthly_x0020_income>
      </employment>
      <employment value="self-employed">
        <monthly_x0020_income le="2580" counts="0.07053611948 12.7399751 0">review</monthly_x0020_income>
        <monthly_x0020_income gt="2580">
          <applied le="2024-06-30T00:00:00Z" counts="14.01362397 3.99689665 0">approve</applied>
          <applied gt="2024-06-30T00:00:00Z" counts="0.6914076585 6 0">review</applied>
        </monthly_x0020_income>
      </employment>
      <employment value="student">
        <monthly_x0020_income le="2010">
          <housing value="own">
            <applied le="2024-06-28T00:00:00Z" counts="0.4181571562 4.468374233 0.5312281608">review</applied>
            <applied gt="2024-06-28T00:00:00Z" counts="0 0 2">decline</applied>
          </housing>
          <housing value="rent" counts="0.0768841406 0 3.237351347">decline</housing>
          <housing value="with family" counts="0 1 2.231420492">decline</housing>
        </monthly_x0020_income>
        <monthly_x0020_income gt="2010">
          <age le="53" counts="2.391490093 11.98762288 0.2845100105">review</age>
          <age gt="53" counts="4.581842844 0.1838642229 0">approve</age>
        </monthly_x0020_income>
      </employment>
      <employment value="unemployed">
        <monthly_x0020_income le="2540" counts="0.09739359878 0.8593782131 16.73149626">decline</monthly_x0020_income>
        <monthly_x0020_income gt="2540">
          <applied le="2024-02-28T00:00:00Z">
            <age le="25" counts="0 0 3">decline</age>
            <age gt="25" counts="0 9.502399482 2.284510011">review</age>
          </applied>
          <applied gt="2024-02-28T00:00:00Z" counts="0.1204958731 0.4235992692 6.553013746">decline</applied>
        </monthly_x0020_income>
      </employment>
    </debt_x0020_ratio>
    <debt_x0020_ratio gt="0.45">
      <employment value="salaried">
        <monthly_x0020_income le="2450" counts="0.1727067763 5.413640498 16.56532439">decline</monthly_x0020_income>
        <monthly_x0020_income gt="2450" counts="5.932086196 16.36716393 1.93522243">review</monthly_x0020_income>
      </employment>
      <employment value="self-employed" counts="0.1459970578 1.112611517 13.7635659">decline</employment>
      <employment value="student" counts="0.2054037634 1.764780748 19.16456449">decline</employment>
      <employment value="unemployed" counts="0.1977829145 0.7364060074 19.4164229">decline</employment>
    </debt_x0020_ratio>
  </late_x0020_payments>
  <late_x0020_payments value="many">
    <employment value="salaried">
      <debt_x0020_ratio le="0.45">
        <monthly_x0020_income le="2570">
          <housing value="own">
            <applied le="2024-07-11T00:00:00Z" counts="0.4531085353 13.12077216 5.937706019">review</applied>
            <applied gt="2024-07-11T00:00:00Z" counts="0 0.03114159067 5">decline</applied>
          </housing>
          <housing value="rent" counts="0 0.2265542677 4.359438298">decline</housing>
          <housing value="with family" counts="0 0 5.382518486">decline</housing>
        </monthly_x0020_income>
        <monthly_x0020_income gt="2570" counts="1.906217071 23.6796628 2.690452066">review</monthly_x0020_income>
      </debt_x0020_ratio>
      <debt_x0020_ratio gt="0.45" counts="0.4531085353 1.887074656 28.50953635">decline</debt_x0020_ratio>
    </employment>
    <employment value="self-employed">
      <monthly_x0020_income le="3020" counts="0 1.072319528 33.6622237">decline</monthly_x0020_income>
      <monthly_x0020_income gt="3020" counts="0.4531085353 7.06045181 5.12782997">review</monthly_x0020_income>
    </employment>
    <employment value="student" counts="0.2265542677 2.679662803 43.31541062">decline</employment>
    <employment value="unemployed" counts="0 0.679662803 38.63975277">decline</employment>
  </late_x0020_payments>
</root>
