import { ClockAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Empty, Loaded } from "../ui/states.tsx";
import { AutomationPage } from "./automation-page.tsx";
import { EditorPage } from "./editor-page.tsx";
import { ListPage } from "./list-page.tsx";
import { isGone, useAutomation } from "./queries.ts";

/** Everything under `/automations`. */
export function AutomationPages({ id, view }: { id?: string; view?: string }): ReactNode {
  if (!id) return <ListPage />;
  return id === "new" ? <EditorPage /> : <Saved id={id} isEditing={view === "edit"} />;
}

function Saved({ id, isEditing }: { id: string; isEditing: boolean }): ReactNode {
  const query = useAutomation(id);
  if (isGone(query))
    return (
      <Empty icon={ClockAlert} title="There is no such automation">
        It has been deleted, or it is someone else's.
        <Link href="/automations" className="link">
          See your automations
        </Link>
      </Empty>
    );
  return (
    <Loaded query={query}>
      {(automation) =>
        isEditing && automation.steps ? <EditorPage saved={automation} /> : <AutomationPage automation={automation} />
      }
    </Loaded>
  );
}
