import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { Fragment, memo, type ReactNode } from "react";
import { Link } from "wouter";
import { isPathToChat } from "../../src/protocol/links.ts";
import { Boundary } from "../ui/boundary.tsx";
import { CodeBlock } from "./code.tsx";
import { CodeSpan, LocalFile, LocalFilesContext, Words } from "./local-files.tsx";

// Tokens become React elements and never an HTML string, so what a model writes cannot become markup.

const drawAll = (tokens: Token[] = []): ReactNode =>
  tokens.map((token, index) => <Fragment key={String(index)}>{draw(token as MarkedToken)}</Fragment>);

/** Each match is a lone entity, so parsing it can yield nothing but text. */
const decodeEntities = (text: string): string =>
  text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent ?? entity,
  );

function draw(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      return <h3 className={`mt-1.5 font-semibold ${token.depth === 1 ? "text-lg" : ""}`}>{drawAll(token.tokens)}</h3>;
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "blockquote":
      return <blockquote>{drawAll(token.tokens)}</blockquote>;
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{drawAll(token.items)}</ol>
      ) : (
        <ul>{drawAll(token.items)}</ul>
      );
    case "list_item":
      return <li>{drawAll(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return <Table table={token} />;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
      return <strong>{drawAll(token.tokens)}</strong>;
    case "em":
      return <em>{drawAll(token.tokens)}</em>;
    case "del":
      return <del>{drawAll(token.tokens)}</del>;
    case "codespan":
      return <CodeSpan text={token.text} />;
    case "link":
      return (
        <Linked as="link" href={token.href}>
          {drawAll(token.tokens)}
        </Linked>
      );
    // Loading an image from elsewhere would tell its server what the address holds, unasked.
    case "image":
      return (
        <Linked as="image" href={token.href}>
          Image: {token.text || token.href}
        </Linked>
      );
    case "text":
      return token.tokens ? drawAll(token.tokens) : <Words text={decodeEntities(token.text)} />;
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
    default:
      return <span className="whitespace-pre-wrap">{token.raw}</span>;
  }
}

function Linked({ as, href, children }: { as: "link" | "image"; href: string; children: ReactNode }): ReactNode {
  if (isPathToChat(href))
    return (
      <Link href={href} className="link">
        <LocalFilesContext value={null}>{children}</LocalFilesContext>
      </Link>
    );
  if (!/^(https?:\/\/|mailto:)/i.test(href))
    return (
      <LocalFile as={as} written={href}>
        {children}
      </LocalFile>
    );
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer" className="link">
      <LocalFilesContext value={null}>{children}</LocalFilesContext>
    </a>
  );
}

function Table({ table }: { table: Tokens.Table }): ReactNode {
  const cells = (row: Tokens.TableCell[], Cell: "th" | "td"): ReactNode =>
    row.map(({ tokens, align }, index) => (
      <Cell key={String(index)} style={{ textAlign: align ?? "left" }}>
        {drawAll(tokens)}
      </Cell>
    ));
  return (
    <div className="overflow-x-auto">
      <table>
        <thead>
          <tr>{cells(table.header, "th")}</tr>
        </thead>
        <tbody>
          {table.rows.map((row, index) => (
            <tr key={String(index)}>{cells(row, "td")}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** While a reply streams, only its last block is drawn again, and code in it is coloured once it is whole. */
const Block = memo(
  ({ token, isGrowing }: { token: Token; isGrowing: boolean }) =>
    isGrowing && token.type === "code" ? <CodeBlock code={token.text} /> : draw(token as MarkedToken),
  (before, after) => before.token.raw === after.token.raw && before.isGrowing === after.isGrowing,
);

type Props = { text: string; streaming?: boolean };

function Blocks({ text, streaming = false }: Props): ReactNode {
  return Lexer.lex(text, { gfm: true, breaks: true }).map((token, index, all) => (
    <Block key={String(index)} token={token} isGrowing={streaming && index === all.length - 1} />
  ));
}

export const Markdown = memo((props: Props) => (
  <div className="prose">
    <Boundary fallback={<p className="whitespace-pre-wrap">{props.text}</p>}>
      {/* Half of a path names no file, and is not worth asking the hub about. */}
      {props.streaming ? (
        <LocalFilesContext value={null}>
          <Blocks {...props} />
        </LocalFilesContext>
      ) : (
        <Blocks {...props} />
      )}
    </Boundary>
  </div>
));
