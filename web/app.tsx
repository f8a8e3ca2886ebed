import { type ReactNode, useEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { SignInPage } from "./access/sign-in-page.tsx";
import { ApiError } from "./api/client.ts";
import { useMe, useProviders } from "./api/queries.ts";
import { socket } from "./api/socket.ts";
import { FilesPage } from "./files/files-page.tsx";
import { DocumentsPage } from "./org/documents-page.tsx";
import { ProjectSettingsPage } from "./org/project-settings-page.tsx";
import { RosterPage } from "./org/roster-page.tsx";
import { TrashPage } from "./org/trash-page.tsx";
import { CeoPage } from "./rooms/room-view.tsx";
import { SettingsPage } from "./settings/settings-page.tsx";
import { SetupPage } from "./setup/setup-page.tsx";
import { Shell } from "./shell/shell.tsx";
import { BoardPage } from "./tasks/board-page.tsx";
import { TaskPage } from "./tasks/task-page.tsx";
import { Boundary } from "./ui/boundary.tsx";
import { Empty, Failure, Loading } from "./ui/states.tsx";

export function App(): ReactNode {
  const me = useMe();
  if (me.error instanceof ApiError && me.error.status === 401) return <SignInPage />;
  return (
    <div className="h-dvh">
      {me.data ? <SignedIn /> : me.error ? <Failure error={me.error} onRetry={me.refetch} /> : <Loading />}
    </div>
  );
}

function SignedIn(): ReactNode {
  useEffect(() => socket.connect(), []);
  const providers = useProviders();
  const [path] = useLocation();
  const pages = (
    <Switch>
      <Route path="/">
        {providers.data?.length === 0 ? <SetupPage /> : providers.isPending ? <Loading /> : <CeoPage />}
      </Route>
      <Route path="/projects/:key">{({ key }) => <BoardPage projectKey={key} />}</Route>
      <Route path="/projects/:key/files">{({ key }) => <FilesPage projectKey={key} />}</Route>
      <Route path="/projects/:key/team">{({ key }) => <RosterPage projectKey={key} />}</Route>
      <Route path="/projects/:key/documents">{({ key }) => <DocumentsPage projectKey={key} />}</Route>
      <Route path="/projects/:key/settings">{({ key }) => <ProjectSettingsPage projectKey={key} />}</Route>
      <Route path="/trash">
        <TrashPage />
      </Route>
      <Route path="/tasks">
        <BoardPage />
      </Route>
      <Route path="/tasks/:key">{({ key }) => <TaskPage taskKey={key} />}</Route>
      <Route path="/settings/:tab?/:app?">{({ tab, app }) => <SettingsPage tab={tab} app={app} />}</Route>
      <Route>
        <Empty title="There is no such page">
          <Link href="/" className="link">
            Back to the CEO
          </Link>
        </Empty>
      </Route>
    </Switch>
  );
  return (
    <Shell>
      <Boundary key={path}>{pages}</Boundary>
    </Shell>
  );
}
