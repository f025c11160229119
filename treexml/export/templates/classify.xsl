<?xml version="1.0" encoding="UTF-8"?>
<!--
  Scores records with a decision tree made by treexml:

      xsltproc this-file.xsl records.xml

  Each child of the input's root is a record. It gives a value as <outlook>sunny</outlook>, as
  <field name="outlook">sunny</field>, or as an attribute, outlook="sunny". What it leaves out is
  missing. Write numbers as 1200.5 and dates as 2024-01-31; another notation stops the run.
  The output is the input, with the answer added to each record.
-->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:t="urn:treexml:xslt" exclude-result-prefixes="t">
  <xsl:output method="xml" encoding="UTF-8"/>
  <xsl:key name="node" match="t:model/node" use="@id"/>
  <xsl:key name="attribute" match="t:model/attribute" use="@id"/>
  <xsl:variable name="model" select="document('')/*/t:model"/>
  <!-- A vector is a text with one number from 0 to 1 in each slot, and a space after it. -->
  <xsl:variable name="slots" select="$model/slot"/>
  <xsl:variable name="format" select="'0.000000000000000'"/>
  <xsl:variable name="width" select="string-length($format)"/>
  <!-- An end is a text with a node's id in 7 digits, and the weight of a record that ends there. -->
  <xsl:variable name="end-width" select="7 + $width"/>

  <xsl:template match="/*">
    <xsl:copy>
      <xsl:copy-of select="@*"/>
      <xsl:apply-templates/>
    </xsl:copy>
  </xsl:template>

  <xsl:template match="/*/*">
    <xsl:variable name="record" select="."/>
    <xsl:copy>
      <xsl:copy-of select="@* | node()"/>
      <xsl:for-each select="$model">
        <xsl:variable name="ends">
          <xsl:apply-templates select="key('node', '0')" mode="walk">
            <xsl:with-param name="record" select="$record"/>
          </xsl:apply-templates>
        </xsl:variable>
        <xsl:variable name="vector">
          <xsl:call-template name="blend">
            <xsl:with-param name="ends" select="string($ends)"/>
          </xsl:call-template>
        </xsl:variable>
        <xsl:call-template name="answer">
          <xsl:with-param name="vector" select="string($vector)"/>
          <xsl:with-param name="decision" select="string(key('node',
              string(number(substring($ends, 1, 7))))[string-length($ends) = $end-width]/@decision)"/>
        </xsl:call-template>
      </xsl:for-each>
    </xsl:copy>
  </xsl:template>

  <!-- A record that ends at one node has that node's decision. Otherwise the vector decides. -->
  <xsl:template name="answer">
    <xsl:param name="vector"/>
    <xsl:param name="decision"/>
    {% if classes %}
    <xsl:variable name="descending">
      <xsl:for-each select="class">
        <xsl:sort select="substring($vector, @merit, $width)" data-type="number" order="descending"/>
        <xsl:value-of select="substring($vector, @merit, $width)"/>
      </xsl:for-each>
    </xsl:variable>
    <xsl:variable name="least" select="substring($descending, 1, $width) - @tie"/>
    <predicted>
      <xsl:choose>
        <xsl:when test="$decision">
          <xsl:value-of select="substring(class[position() = $decision + 1], 2)"/>
        </xsl:when>
        <xsl:otherwise>
          <xsl:value-of
              select="substring(class[number(substring($vector, @merit, $width)) >= $least], 2)"/>
        </xsl:otherwise>
      </xsl:choose>
    </predicted>
    <xsl:for-each select="class">
      <probability class="{substring(., 2)}">
        <xsl:value-of select="format-number(substring($vector, @p, $width), '0.##########')"/>
      </probability>
    </xsl:for-each>
    {% else %}
    <predicted>
      <xsl:value-of select="$decision"/>
      <xsl:if test="not($decision)">
        <xsl:value-of select="format-number(scale/@lowest + scale/@span * $vector, scale/@pattern)"/>
      </xsl:if>
    </predicted>
    {% endif %}
  </xsl:template>

  <!-- The walk writes the ends that a record reaches. -->
  <xsl:template match="node" mode="walk">
    <xsl:param name="record"/>
    <xsl:param name="above" select="1"/>
    <xsl:param name="is-placed" select="true()"/>
    <!-- A node gets all the weight from above if its test was met, and otherwise its share. -->
    <xsl:variable name="weight" select="$above * ($is-placed + not($is-placed) * @share)"/>
    <xsl:variable name="outcome">
      <xsl:apply-templates select="key('attribute', @attribute)" mode="test">
        <xsl:with-param name="record" select="$record"/>
        <xsl:with-param name="limit" select="string(@limit)"/>
      </xsl:apply-templates>
    </xsl:variable>
    <xsl:variable name="met" select="branch[contains(@test, concat(' ', $outcome, ' '))
        {{- " or @if-known and string($outcome)" if uses("node/branch/@if-known") }}]"/>
    <xsl:if test="@decision and not($met)">
      <xsl:value-of select="concat(format-number(@id, '0000000'), format-number($weight, $format))"/>
    </xsl:if>
    <xsl:apply-templates mode="walk"
        select="key('node', ($met | branch[not($met) and @if-missing])/@to)">
      <xsl:with-param name="record" select="$record"/>
      <xsl:with-param name="above" select="$weight"/>
      <xsl:with-param name="is-placed" select="boolean($met)"/>
    </xsl:apply-templates>
  </xsl:template>

  <!-- The weighted sum of the ends' vectors. Adding by halves keeps the recursion shallow. -->
  <xsl:template name="blend">
    <xsl:param name="ends"/>
    <xsl:variable name="half" select="$end-width * floor(string-length($ends) div $end-width div 2)"/>
    <xsl:if test="$half = 0">
      <xsl:variable name="vector"
          select="string(key('node', string(number(substring($ends, 1, 7))))/@vector)"/>
      <xsl:for-each select="$slots">
        <xsl:value-of select="concat(format-number(
            substring($ends, 8) * substring($vector, @at, $width), $format), ' ')"/>
      </xsl:for-each>
    </xsl:if>
    <xsl:if test="$half > 0">
      <xsl:variable name="first">
        <xsl:call-template name="blend">
          <xsl:with-param name="ends" select="substring($ends, 1, $half)"/>
        </xsl:call-template>
      </xsl:variable>
      <xsl:variable name="second">
        <xsl:call-template name="blend">
          <xsl:with-param name="ends" select="substring($ends, $half + 1)"/>
        </xsl:call-template>
      </xsl:variable>
      <xsl:for-each select="$slots">
        <xsl:value-of select="concat(format-number(
            substring($first, @at, $width) + substring($second, @at, $width), $format), ' ')"/>
      </xsl:for-each>
    </xsl:if>
  </xsl:template>

{% include "inputs.xsl" %}

  <!-- Names and values start with =, so that none is stripped as white space. -->
  {{ model }}
</xsl:stylesheet>
